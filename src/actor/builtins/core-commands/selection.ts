import { DEFAULT_AGENT } from "../../../cortex/scope.ts";
import { UserError } from "../../../platform/errors.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import { firstWord } from "../../commands/command-line.ts";
import { AUTO_AGENT, allAgents, getDisplayName, requireAgent } from "../../config/agents.ts";
import { applyConfig, currentConfig, getConfig } from "../../config/config.ts";
import { offeredModels } from "../../config/model-settings.ts";
import { modelsSection } from "../../config/models-section.ts";
import { updateTurnOptions } from "../../conversations/conversations.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { AgentConfig } from "../../interfaces/agent.ts";
import type { Command, CommandContext } from "../../interfaces/command.ts";
import { findModel, modelNames } from "../../models/models.ts";

const RESET = "reset";

export const modelCommand: Command = {
  name: "model",
  usage: `[default] [name | ${RESET}]`,
  summary: "Choose the model of this conversation or, with default, of its agent",
  access: "owner",
  // "default" changes the configuration.
  scope: (words) => (firstWord(words)[0] === "default" ? "all" : "chat"),
  run(context, words) {
    const { actor, conversation } = context;
    const [first, rest] = firstWord(words);
    const forAgent = first === "default";
    const typed = forAgent ? rest : words;
    if (!context.private && (forAgent || !typed))
      throw new UserError(
        "forbidden",
        "Others can read this conversation, so here only `/model <name>` works.",
      );
    if (!typed) {
      const prefix = forAgent ? "/model default" : "/model";
      return {
        text: `This conversation uses ${inlineCode(modelHere(context))}. Choose one for ${forAgent ? "every conversation of its agent" : "it"}:`,
        choices: [...modelNames(actor), RESET].map((name) => ({ label: name, command: `${prefix} ${name}` })),
      };
    }

    const name = typed.toLowerCase() === RESET ? undefined : findModel(actor, typed);
    if (!name && typed.toLowerCase() !== RESET)
      throw new UserError("not_found", `There is no model ${inlineCode(typed)}. /model lists them.`);
    if (forAgent) setDefault(actor, agentHere(context), name);
    updateTurnOptions(actor.db, conversation.key, { model: forAgent ? undefined : name });
    const subject = forAgent
      ? `${inlineCode(getDisplayName(agentHere(context)))} now uses`
      : "This conversation now uses";
    return `${subject} ${name ? inlineCode(name) : "the default model"}.`;
  },
};

export const agentsCommand: Command = {
  name: "agents",
  usage: `[name | ${AUTO_AGENT}]`,
  summary: "List your agents and teams, or hand this conversation to one",
  access: "private",
  scope: "chat",
  run({ actor, conversation, run }, words) {
    const all = allAgents(actor);
    // Where agents are people in a room, the message itself says whom it is for.
    const fixed = run.setup?.agent;
    if (!words) {
      const here = fixed ?? conversation.setup?.agent ?? DEFAULT_AGENT;
      const others = fixed ? [] : all.filter(({ name }) => name !== here);
      return {
        text: bulletList(all.map((agent) => formatAgentLine(agent, agent.name === here))),
        choices: others.map((agent) => ({ label: getDisplayName(agent), command: `/agents ${agent.name}` })),
      };
    }
    if (!fixed && words.toLowerCase() === AUTO_AGENT) {
      updateTurnOptions(actor.db, conversation.key, { agent: AUTO_AGENT });
      return "The agent that fits each message answers here now.";
    }
    const agent = all.find(({ name }) => name.toLowerCase() === words.replace(/^@/, "").toLowerCase());
    if (!agent)
      throw new UserError("not_found", `There is no agent ${inlineCode(words)}. /agents lists them.`);
    if (fixed)
      throw new UserError(
        "invalid",
        "Here each agent is a user of its own. Mention the one that you want, or fetch it with /bring.",
      );
    updateTurnOptions(actor.db, conversation.key, { agent: agent.name });
    return `${inlineCode(getDisplayName(agent))} answers here now.`;
  },
};

export function agentHere({ actor, conversation, run }: CommandContext): AgentConfig {
  return requireAgent(actor, run.setup?.agent ?? conversation.setup?.agent);
}

export function modelHere(context: CommandContext): string {
  const { actor, conversation } = context;
  const chosen = conversation.setup?.model ?? agentHere(context).model;
  return findModel(actor, chosen ?? "") ?? offeredModels(actor.env)[0] ?? "no model";
}

/** An agent names a key under `models`, so one of the operator's gets an entry there. */
function setDefault(actor: Actor, agent: AgentConfig, chosen: string | undefined): void {
  const { document } = currentConfig(actor);
  const models = { ...getConfig(actor, modelsSection) };
  let key = chosen;
  if (chosen && !Object.hasOwn(models, chosen)) {
    key = Object.keys(models).find((name) => models[name]?.id === chosen && !models[name].base_url);
    key ??= freeName(chosen, Object.keys(models));
    models[key] ??= { id: chosen };
  }
  const section = agent.agents ? "teams" : "agents";
  const all = document[section] as Record<string, object>;
  const entries = { ...all, [agent.name]: { ...all[agent.name], model: key } };
  applyConfig(actor, { ...document, models, [section]: entries }, { author: "command" });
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

function formatAgentLine({ name, role, agents: members }: AgentConfig, here: boolean): string {
  const about = members ? `a team of ${members.join(", ")}` : role && inlineCode(role.slice(0, 100));
  return `${inlineCode(name)}${here ? " (answers here)" : ""}${about ? `: ${about}` : ""}`;
}
