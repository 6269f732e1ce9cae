// The two questions about who answers that rules cannot settle, and the cheap model is asked.

import { z } from "zod";
import { withDeadline } from "../../platform/deadline.ts";
import { Refusal } from "../../platform/errors.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { AgentConfig } from "../interfaces/agent.ts";
import { displayNameOf } from "../config/agents.ts";
import { logError } from "../../platform/log.ts";
import type { Cause } from "../conversations/options.ts";
import type { Purse } from "../interfaces/usage.ts";
import { askCheapModel } from "./models.ts";

export const TALK_LINES = 6;
const LINE_TOKENS = 200;
const ROLE_TOKENS = 100;
/** Messages behind this one wait for the answer. */
const PATIENCE_MS = 15_000;

export interface Talk {
  /** As "speaker: text", ending with the message in question. */
  lines: readonly string[];
  cause: Cause;
  purse?: Purse | undefined;
}

/** The first of them stands in when the model is down or names none, so that no message goes unanswered. */
export async function route(
  actor: Actor,
  among: readonly AgentConfig[],
  talk: Talk,
): Promise<string | undefined> {
  if (among.length < 2) return among[0]?.name;
  const answer = await ask(
    actor,
    `Choose who should answer the last message, from these:
${among.map((agent) => `- ${introduce(agent)}`).join("\n")}
Answer with JSON alone: {"agent": "<name>"}`,
    talk,
    z.object({ agent: z.string() }),
  );
  const named = answer?.agent.trim().replace(/^@/, "").toLowerCase();
  const chosen =
    among.find(({ name }) => name.toLowerCase() === named) ??
    among.find((agent) => displayNameOf(agent).toLowerCase() === named);
  return (chosen ?? among[0])?.name;
}

/** In doubt it keeps quiet. */
export async function hasSomethingToAdd(actor: Actor, agent: AgentConfig, talk: Talk): Promise<boolean> {
  const answer = await ask(
    actor,
    `This assistant is listening to people's talk: ${introduce(agent)}
Should it speak after the last message? Only if it can answer an open question, or correct a mistake that matters. Mostly it should not.
Answer with JSON alone: {"speak": true} or {"speak": false}`,
    talk,
    z.object({ speak: z.boolean() }),
  );
  return answer?.speak === true;
}

/** An agent's name and what it is for, as another model is told. */
export function introduce(agent: AgentConfig): string {
  const role = agent.role ?? (agent.agents ? `a team of ${agent.agents.join(", ")}` : "a general assistant");
  const called = agent.display_name ? ` (${agent.display_name})` : "";
  return `${agent.name}${called}: ${clipToTokens(role.replace(/\s+/g, " "), ROLE_TOKENS)}`;
}

async function ask<Answer>(
  actor: Actor,
  system: string,
  { lines, cause, purse }: Talk,
  shape: z.ZodType<Answer>,
): Promise<Answer | undefined> {
  const text = lines
    .slice(-TALK_LINES)
    .map((line) => clipToTokens(line, LINE_TOKENS))
    .join("\n");
  try {
    return await withDeadline(PATIENCE_MS, (signal) =>
      askCheapModel(actor, { cause, purse, system, text, shape, signal }),
    );
  } catch (error) {
    if (!(error instanceof Refusal)) logError("routing.failed", error);
    return undefined;
  }
}
