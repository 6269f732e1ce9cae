import type { Actor } from "../../actor/interfaces/actor.ts";
import type { AgentConfig } from "../../actor/interfaces/agent.ts";
import { AUTO, agentOf, allAgents, displayNameOf } from "../../actor/config/agents.ts";
import { bullets, literal } from "../../platform/markdown.ts";
import type { Command, CommandContext } from "../../actor/interfaces/command.ts";
import { firstWord } from "../../actor/commands/command-line.ts";
import { applyConfig, configOf, currentConfig } from "../../actor/config/config.ts";
import { reviseSetup } from "../../actor/conversations/conversations.ts";
import { findModel, modelNames } from "../../actor/models/models.ts";
import { modelsSection } from "../../actor/config/models-section.ts";
import { offeredModels } from "../../actor/config/model-settings.ts";
import { Refusal } from "../../platform/errors.ts";
import { DEFAULT_AGENT } from "../../cortex/scope.ts";

const RESET = "reset";

export const model: Command = {
  name: "model",
  usage: `[default] [name | ${RESET}]`,
  summary: "Choose the model of this conversation or, with default, of its agent",
  access: "owner",
  run(context, words) {
    const { actor, conversation } = context;
    const [first, rest] = firstWord(words);
    const forAgent = first === "default";
    const typed = forAgent ? rest : words;
    if (!context.private && (forAgent || !typed))
      throw new Refusal(
        "forbidden",
        "Others can read this conversation, so here only `/model <name>` works.",
      );
    if (!typed) {
      const prefix = forAgent ? "/model default" : "/model";
      return {
        text: `This conversation uses ${literal(modelHere(context))}. Choose one for ${forAgent ? "every conversation of its agent" : "it"}:`,
        choices: [...modelNames(actor), RESET].map((name) => ({ label: name, command: `${prefix} ${name}` })),
      };
    }

    const name = typed.toLowerCase() === RESET ? undefined : findModel(actor, typed);
    if (!name && typed.toLowerCase() !== RESET)
      throw new Refusal("not_found", `There is no model ${literal(typed)}. /model lists them.`);
    if (forAgent) setDefault(actor, agentHere(context), name);
    reviseSetup(actor.db, conversation.key, { model: forAgent ? undefined : name });
    const subject = forAgent
      ? `${literal(displayNameOf(agentHere(context)))} now uses`
      : "This conversation now uses";
    return `${subject} ${name ? literal(name) : "the default model"}.`;
  },
};

export const agents: Command = {
  name: "agents",
  usage: `[name | ${AUTO}]`,
  summary: "List your agents and teams, or hand this conversation to one",
  access: "private",
  run({ actor, conversation, run }, words) {
    const all = allAgents(actor);
    // Where agents are people in a room, the message itself says whom it is for.
    const fixed = run.setup?.agent;
    if (!words) {
      const here = fixed ?? conversation.setup?.agent ?? DEFAULT_AGENT;
      const others = fixed ? [] : all.filter(({ name }) => name !== here);
      return {
        text: bullets(all.map((agent) => lineOf(agent, agent.name === here))),
        choices: others.map((agent) => ({ label: displayNameOf(agent), command: `/agents ${agent.name}` })),
      };
    }
    if (!fixed && words.toLowerCase() === AUTO) {
      reviseSetup(actor.db, conversation.key, { agent: AUTO });
      return "The agent that fits each message answers here now.";
    }
    const agent = all.find(({ name }) => name.toLowerCase() === words.replace(/^@/, "").toLowerCase());
    if (!agent) throw new Refusal("not_found", `There is no agent ${literal(words)}. /agents lists them.`);
    if (fixed)
      throw new Refusal(
        "invalid",
        "Here each agent is a user of its own. Mention the one that you want, or fetch it with /bring.",
      );
    reviseSetup(actor.db, conversation.key, { agent: agent.name });
    return `${literal(displayNameOf(agent))} answers here now.`;
  },
};

export function agentHere({ actor, conversation, run }: CommandContext): AgentConfig {
  return agentOf(actor, run.setup?.agent ?? conversation.setup?.agent);
}

export function modelHere(context: CommandContext): string {
  const { actor, conversation } = context;
  const chosen = conversation.setup?.model ?? agentHere(context).model;
  return findModel(actor, chosen ?? "") ?? offeredModels(actor.env)[0] ?? "no model";
}

/** An agent names a key under `models`, so one of the operator's gets an entry there. */
function setDefault(
  actor: Actor,
  { name: agent, agents: members }: AgentConfig,
  chosen: string | undefined,
): void {
  const { document } = currentConfig(actor);
  const models = { ...configOf(actor, modelsSection) };
  let key = chosen;
  if (chosen && !Object.hasOwn(models, chosen)) {
    key = Object.keys(models).find((name) => models[name]?.id === chosen && !models[name].base_url);
    key ??= freeName(chosen, Object.keys(models));
    models[key] ??= { id: chosen };
  }
  const section = members ? "teams" : "agents";
  const all = document[section] as Record<string, object>;
  applyConfig(
    actor,
    { ...document, models, [section]: { ...all, [agent]: { ...all[agent], model: key } } },
    { author: "command" },
  );
}

function freeName(id: string, taken: readonly string[]): string {
  const stem =
    id
      .replace(/[^\w-]+/g, "-")
      .replace(/^[^a-z]*/i, "")
      .slice(0, 28) || "model";
  let name = stem;
  for (let n = 2; taken.includes(name); n++) name = `${stem}-${n}`;
  return name;
}

function lineOf({ name, role, agents: members }: AgentConfig, here: boolean): string {
  const about = members ? `a team of ${members.join(", ")}` : role && literal(role.slice(0, 100));
  return `${literal(name)}${here ? " (answers here)" : ""}${about ? `: ${about}` : ""}`;
}
