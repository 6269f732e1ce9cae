import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Answer, Command } from "../../actor/interfaces/command.ts";
import { misuse } from "../../actor/commands/command.ts";
import { bullets, literal, joinParagraphs } from "../../platform/markdown.ts";
import { firstWord } from "../../actor/commands/command-line.ts";
import { latestVersion } from "../../actor/config/versions.ts";
import { historyLines } from "../../actor/triggers/history.ts";
import { isPaused } from "../../actor/triggers/jobs.ts";
import { type Hook, jobOf, listHooks, requireHook } from "./hooks.ts";
import { ACTIONS, type Action, showHook, steer } from "./steering.ts";

const SHOWN_RUNS = 5;
const MOST_BUTTONS = 8;
const NONE = `There are no webhooks. To add one: ${literal("/config set webhooks.NAME.prompt What to do with it")}`;

export const webhooksCommand: Command = {
  name: "webhooks",
  usage: "[show|pause|resume|rotate <name>]",
  summary: "Your webhooks, with their URLs and runs",
  access: "private",
  run({ actor }, words) {
    const [verb, name] = firstWord(words);
    if (verb === "") return list(actor);
    if (name && verb === "show") return show(actor, requireHook(actor.db, name));
    if (name && Object.hasOwn(ACTIONS, verb)) return show(actor, steer(actor, name, verb as Action));
    throw misuse(webhooksCommand);
  },
};

function list(actor: Actor): Answer {
  const names = listHooks(actor.db).map(({ name }) => name);
  const line = (name: string): string =>
    `${literal(name)}${isPaused(actor, jobOf(name)) ? " (paused)" : ""}: ${historyLines(actor.db, jobOf(name))[0] ?? "no runs yet"}`;
  return {
    text: bullets(names.map(line)) || NONE,
    choices: names.slice(0, MOST_BUTTONS).map((name) => ({ label: name, command: `/webhooks show ${name}` })),
  };
}

/** A command's answer never reaches the model, so it may hold the credentials. */
function show(actor: Actor, hook: Hook): Answer {
  const { origin } = latestVersion(actor.db);
  const { name, url, secret, paused } = showHook(actor, hook, origin ?? "");
  return {
    text: joinParagraphs(
      `${literal(name)} ${paused ? "is paused. Its URL is" : "takes POST requests at"} ${literal(url)}${origin ? "" : " on this Dormouse's address"}`,
      secret ? `Sign them with ${literal(secret)}` : "",
      bullets(historyLines(actor.db, jobOf(name)).slice(0, SHOWN_RUNS)),
    ),
    choices: [
      { label: paused ? "Resume" : "Pause", command: `/webhooks ${paused ? "resume" : "pause"} ${name}` },
    ],
  };
}
