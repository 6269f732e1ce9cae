// The two questions about who answers that rules cannot settle, and the cheap model is asked.

import { z } from "zod";
import { messagesBefore } from "../../cortex/messages/messages.ts";
import { OWNER_VIEW } from "../../cortex/scope.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import { withDeadline } from "../../platform/deadline.ts";
import { UserError } from "../../platform/errors.ts";
import { logError } from "../../platform/log.ts";
import { allAgents, getDisplayName } from "../config/agents.ts";
import type { UsageCategory } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import type { Budget } from "../interfaces/usage.ts";
import { type StartedRun, updateRun } from "../runs/runs.ts";
import { askCheapModel } from "./models.ts";

export const ROUTING_LINES = 6;
const LINE_TOKENS = 200;
const ROLE_TOKENS = 100;
/** Messages behind this one wait for the answer. */
const TIMEOUT_MS = 15_000;

export interface RoutingInput {
  /** As "speaker: text", ending with the message in question. */
  lines: readonly string[];
  cause: UsageCategory;
  budget?: Budget | undefined;
}

/** Asks the cheap model which agent should answer. If it is down or names none, the first agent does. */
export async function routeToAgent(
  actor: Actor,
  among: readonly AgentConfig[],
  routing: RoutingInput,
): Promise<string | undefined> {
  if (among.length < 2) return among[0]?.name;
  const answer = await ask(
    actor,
    `Choose who should answer the last message, from these:
${among.map((agent) => `- ${describeAgent(agent)}`).join("\n")}
Answer with JSON alone: {"agent": "<name>"}`,
    routing,
    z.object({ agent: z.string() }),
  );
  const named = answer?.agent.trim().replace(/^@/, "").toLowerCase();
  const chosen =
    among.find(({ name }) => name.toLowerCase() === named) ??
    among.find((agent) => getDisplayName(agent).toLowerCase() === named);
  return (chosen ?? among[0])?.name;
}

/** Whether an agent should speak without being addressed. If the model gives no clear answer, it does not. */
export async function hasSomethingToAdd(
  actor: Actor,
  agent: AgentConfig,
  routing: RoutingInput,
): Promise<boolean> {
  const answer = await ask(
    actor,
    `This assistant is listening to people's talk: ${describeAgent(agent)}
Should it speak after the last message? Only if it can answer an open question, or correct a mistake that matters. Mostly it should not.
Answer with JSON alone: {"speak": true} or {"speak": false}`,
    routing,
    z.object({ speak: z.boolean() }),
  );
  return answer?.speak === true;
}

/** An agent's name and what it is for, as another model is told. */
export function describeAgent(agent: AgentConfig): string {
  const role = agent.role ?? (agent.agents ? `a team of ${agent.agents.join(", ")}` : "a general assistant");
  const called = agent.display_name ? ` (${agent.display_name})` : "";
  return `${agent.name}${called}: ${clipToTokens(role.replace(/\s+/g, " "), ROLE_TOKENS)}`;
}

async function ask<Answer>(
  actor: Actor,
  system: string,
  { lines, cause, budget }: RoutingInput,
  shape: z.ZodType<Answer>,
): Promise<Answer | undefined> {
  const text = lines
    .slice(-ROUTING_LINES)
    .map((line) => clipToTokens(line, LINE_TOKENS))
    .join("\n");
  try {
    return await withDeadline(TIMEOUT_MS, (signal) =>
      askCheapModel(actor, { cause, budget, system, text, shape, signal }),
    );
  } catch (error) {
    if (!(error instanceof UserError)) logError("routing.failed", error);
    return undefined;
  }
}

/** Picks the agent for a conversation set to "auto". The choice is stored, so that a resumed turn has the same tools. */
export async function chooseAgent(actor: Actor, run: StartedRun): Promise<string | undefined> {
  const page = { conversation: run.conversation, before: run.question + 1, limit: ROUTING_LINES };
  const view = run.scope === "owner" ? OWNER_VIEW : { reads: [run.scope], writes: run.scope };
  const lines = messagesBefore(actor.db, view, page).lines.map(
    ({ speaker, role, text }) => `${speaker ?? role}: ${text}`,
  );
  const agent = await routeToAgent(actor, allAgents(actor), { lines, cause: "routing" });
  updateRun(actor.db, run.id, { setup: { ...run.setup, agent } });
  return agent;
}
