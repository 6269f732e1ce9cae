import {
  type Actor,
  type Command,
  type CommandAnswer,
  commandUsageError,
  describeJobHistory,
  firstWord,
  isJobPaused,
  readLatestConfig,
} from "../../actor/index.ts";
import { bulletList, inlineCode, joinParagraphs } from "../../platform/index.ts";
import { ACTIONS, type Action, applyHookAction, showHook } from "./actions.ts";
import { type Hook, listHooks, requireHook, toHookJob } from "./hooks.ts";

const SHOWN_RUNS = 5;
const MAX_BUTTONS = 8;
const NONE = `There are no webhooks. To add one: ${inlineCode("/config set webhooks.NAME.prompt What to do with it")}`;

export const webhooksCommand: Command = {
  name: "webhooks",
  usage: "[show|pause|resume|rotate <name>]",
  summary: "Your webhooks, with their URLs and runs",
  access: "private",
  run({ actor }, words) {
    const [verb, name] = firstWord(words);
    if (verb === "") return list(actor);
    if (name && verb === "show") return show(actor, requireHook(actor.db, name));
    if (name && Object.hasOwn(ACTIONS, verb))
      return show(actor, applyHookAction(actor, name, verb as Action));
    throw commandUsageError(webhooksCommand);
  },
};

function list(actor: Actor): CommandAnswer {
  const names = listHooks(actor.db).map(({ name }) => name);
  const line = (name: string): string =>
    `${inlineCode(name)}${isJobPaused(actor, toHookJob(name)) ? " (paused)" : ""}: ${describeJobHistory(actor, toHookJob(name))[0] ?? "no runs yet"}`;
  return {
    text: bulletList(names.map(line)) || NONE,
    choices: names.slice(0, MAX_BUTTONS).map((name) => ({ label: name, command: `/webhooks show ${name}` })),
  };
}

/** A command's answer never reaches the model, so it may hold the credentials. */
function show(actor: Actor, hook: Hook): CommandAnswer {
  const { origin } = readLatestConfig(actor.db);
  const { name, url, secret, paused } = showHook(actor, hook, origin ?? "");
  return {
    text: joinParagraphs(
      `${inlineCode(name)} ${paused ? "is paused. Its URL is" : "takes POST requests at"} ${inlineCode(url)}${origin ? "" : " on this Dormouse's address"}`,
      secret ? `Sign them with ${inlineCode(secret)}` : "",
      bulletList(describeJobHistory(actor, toHookJob(name)).slice(0, SHOWN_RUNS)),
    ),
    choices: [
      { label: paused ? "Resume" : "Pause", command: `/webhooks ${paused ? "resume" : "pause"} ${name}` },
    ],
  };
}
