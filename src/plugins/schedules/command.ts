import { z } from "zod";
import { type Answer, type Command, type CommandContext, misuse } from "../../actor/command.ts";
import { firstWord } from "../../actor/command-line.ts";
import { parseInput } from "../../actor/endpoint.ts";
import type { Choice } from "../../cortex/messages.ts";
import { readPhrase } from "./phrases.ts";
import {
  changeSchedule,
  createSchedule,
  deleteSchedule,
  pauseSchedule,
  resumeSchedule,
  runSchedule,
  Text,
  timingFor,
} from "./schedules.ts";
import { isDeclared, type Reach, requireSchedule, type Schedule, stateOf } from "./store.ts";
import type { When } from "./when.ts";
import { describe, details, overview, preview } from "./wording.ts";

const MOST_BUTTONS = 8;
const WHEN = "<in 10m, tomorrow at 9am, every 2h, every day at 18:30, or 0 9 * * 1-5> [zone]";

type Verb = (context: CommandContext, words: string) => Answer;

const VERBS = new Map<string, Verb>([
  ["", list],
  ["list", list],
  ["remind", creating("reminder", "remind")],
  ["task", creating("task", "task")],
  ["preview", ({ actor }, words) => preview(actor, timingFor(actor, readWhen(words, `preview ${WHEN}`)))],
  ["show", (context, id) => offering(context, find(context, id), details)],
  ["change", change],
  ["pause", (context, id) => offering(context, pauseSchedule(context.actor, find(context, id)))],
  ["resume", (context, id) => offering(context, resumeSchedule(context.actor, find(context, id)))],
  ["run", (context, id) => `Started ${runSchedule(context.actor, find(context, id)).id}.`],
  ["delete", remove],
  ["cancel", remove],
  ["remove", remove],
]);

export const cronCommand: Command = {
  name: "cron",
  usage: "[remind|task <when> | <text>] [preview <when>] [show|change|pause|resume|run|delete <id>]",
  summary: "Reminders and scheduled tasks",
  access: "owner",
  run(context, words) {
    const [word, rest] = firstWord(words);
    const verb = VERBS.get(word);
    if (!verb) throw misuse(cronCommand);
    return verb(context, rest);
  },
};

function list(context: CommandContext): Answer {
  const { text, listed } = overview(context.actor, reachOf(context));
  const choices = listed.slice(0, MOST_BUTTONS).map(({ id }) => ({ label: id, command: `/cron show ${id}` }));
  return { text, choices };
}

function creating(kind: Schedule["kind"], verb: string): Verb {
  return (context, words) => {
    const { actor, conversation, run } = context;
    const usage = `${verb} ${WHEN} | <text>`;
    const [when, text] = halves(words);
    if (!text) throw misuse({ name: "cron", usage });
    const { agent, model } = { ...conversation.setup, ...run.setup };
    const draft = {
      kind,
      ...typed(text),
      conversation: conversation.key,
      scope: run.scope,
      setup: { agent, model },
    };
    return offering(context, createSchedule(actor, draft, readWhen(when, usage)));
  };
}

function change(context: CommandContext, words: string): Answer {
  const usage = `change <id> [${WHEN}] [| <text>]`;
  const [head, text] = halves(words);
  const [id = ""] = head.split(/\s/, 1);
  const when = head.slice(id.length).trim();
  if (!when && !text) throw misuse({ name: "cron", usage });
  const schedule = find(context, id);
  const changed = changeSchedule(
    context.actor,
    schedule,
    text ? typed(text) : {},
    when ? readWhen(when, usage) : {},
  );
  return offering(context, changed);
}

function remove(context: CommandContext, id: string): Answer {
  const schedule = find(context, id);
  deleteSchedule(context.actor, schedule);
  return `Deleted ${schedule.id}.`;
}

function offering({ actor }: CommandContext, schedule: Schedule, say = describe): Answer {
  const choice = (label: string, verb: string): Choice => ({
    label,
    command: `/cron ${verb} ${schedule.id}`,
  });
  const byState = { active: [choice("Pause", "pause")], paused: [choice("Resume", "resume")], finished: [] };
  return {
    text: say(actor, schedule),
    choices: [
      choice("Run now", "run"),
      ...byState[stateOf(actor, schedule)],
      ...(isDeclared(schedule) ? [] : [choice("Delete", "delete")]),
    ],
  };
}

function find(context: CommandContext, id: string): Schedule {
  if (!id) throw misuse(cronCommand);
  return requireSchedule(context.actor.db, id, reachOf(context));
}

function reachOf(context: CommandContext): Reach {
  return context.private ? "all" : context.run.scope;
}

function typed(text: string): Pick<Schedule, "text" | "untrusted"> {
  return { ...parseInput(z.object({ text: Text }), { text }), untrusted: false };
}

function halves(words: string): [before: string, after: string] {
  const [before = "", ...after] = words.split("|");
  return [before.trim(), after.join("|").trim()];
}

function readWhen(words: string, usage: string): When {
  if (!words) throw misuse({ name: "cron", usage });
  return readPhrase(words, Date.now());
}
