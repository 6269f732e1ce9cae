import { z } from "zod";
import {
  type Command,
  type CommandAnswer,
  type CommandContext,
  commandUsageError,
  type Destination,
  firstWord,
  parseInput,
} from "../../actor/index.ts";
import type { Choice } from "../../cortex/index.ts";
import { hash } from "../../platform/index.ts";
import { readPhrase } from "./phrases.ts";
import { chooseDestination, confirmDestination, reportingTo } from "./reporting.ts";
import {
  changeSchedule,
  createSchedule,
  deleteSchedule,
  pauseSchedule,
  resumeSchedule,
  runSchedule,
  ScheduleText,
  timingFor,
} from "./schedules.ts";
import { getScheduleState, isDeclared, requireSchedule, type Schedule, type ScheduleScope } from "./store.ts";
import type { When } from "./when.ts";
import { describeSchedule, details, overview, preview } from "./wording.ts";

const MAX_BUTTONS = 8;
const WHEN = "<in 10m, tomorrow at 9am, every 2h, every day at 18:30, or 0 9 * * 1-5> [zone]";

type Verb = (context: CommandContext, words: string) => CommandAnswer | Promise<CommandAnswer>;

const VERBS = new Map<string, Verb>([
  ["", list],
  ["list", list],
  ["remind", creating("reminder", "remind")],
  ["task", creating("task", "task")],
  ["preview", ({ actor }, words) => preview(actor, timingFor(actor, readWhen(words, `preview ${WHEN}`)))],
  ["show", show],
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
  quotesStored: true,
  usage:
    "[remind|task <when> [to <chat>] | <text>] [preview <when>] [show|change|pause|resume|run|delete <id>]",
  summary: "Reminders and scheduled tasks",
  access: "owner",
  run(context, words) {
    const [word, rest] = firstWord(words);
    const verb = VERBS.get(word);
    if (!verb) throw commandUsageError(cronCommand);
    return verb(context, rest);
  },
};

async function list(context: CommandContext): Promise<CommandAnswer> {
  const { text, listed } = await overview(context.actor, getScheduleScope(context));
  const choices = listed.slice(0, MAX_BUTTONS).map(({ id }) => ({ label: id, command: `/cron show ${id}` }));
  return { text, choices };
}

async function show(context: CommandContext, id: string): Promise<CommandAnswer> {
  const schedule = find(context, id);
  return offering(context, schedule, await details(context.actor, schedule, getScheduleScope(context)));
}

function creating(kind: Schedule["kind"], verb: string): Verb {
  return (context, words) => {
    const { actor, conversation, run } = context;
    const usage = `${verb} ${WHEN} [to <chat>] | <text>`;
    const { head, to, text } = splitWords(words);
    if (!text) throw commandUsageError({ name: "cron", usage });
    const when = readWhen(head, usage);
    const { agent, model } = { ...conversation.setup, ...run.setup };
    const here = { conversation: conversation.key, scope: run.scope };
    const draft = { kind, ...typed(text), ...here, setup: { agent, model } };
    // What follows the search for a chat can run twice, and must make one schedule.
    const id = `s_${hash("schedule", actor.account, run.id).slice(0, 12)}`;
    return saving(context, to, agent, (destination) =>
      createSchedule(actor, { ...draft, ...reportingTo(actor, destination, draft) }, when, id),
    );
  };
}

function change(context: CommandContext, words: string): CommandAnswer | Promise<CommandAnswer> {
  const { actor } = context;
  const usage = `change <id> [${WHEN}] [to <chat>] [| <text>]`;
  const { head, to, text } = splitWords(words);
  const [id = ""] = head.split(/\s/, 1);
  const time = head.slice(id.length).trim();
  if (!time && !to && !text) throw commandUsageError({ name: "cron", usage });
  const { agent } = find(context, id).setup;
  const when = time ? readWhen(time, usage) : {};
  return saving(context, to, agent, (destination) => {
    const schedule = find(context, id);
    const changes = { ...(text && typed(text)), ...reportingTo(actor, destination, schedule) };
    return changeSchedule(actor, schedule, changes, when);
  });
}

/** With no chat to look for, nothing is awaited, and the change shares a transaction with its reply. */
function saving(
  context: CommandContext,
  to: string | undefined,
  agent: string | undefined,
  save: (destination?: Destination) => Schedule,
): CommandAnswer | Promise<CommandAnswer> {
  const { actor, conversation, run } = context;
  if (!to) return offering(context, save());
  const home = { conversation: conversation.key, scope: run.scope };
  return chooseDestination(actor, { home, private: context.private, agent }, to).then((destination) => {
    const schedule = actor.db.transaction(() => save(destination));
    const text = describeSchedule(actor, schedule) + confirmDestination(actor, destination);
    return offering(context, schedule, text);
  });
}

function remove(context: CommandContext, id: string): CommandAnswer {
  const schedule = find(context, id);
  deleteSchedule(context.actor, schedule);
  return `Deleted ${schedule.id}.`;
}

function offering(
  { actor }: CommandContext,
  schedule: Schedule,
  text = describeSchedule(actor, schedule),
): CommandAnswer {
  const { id } = schedule;
  const choice = (label: string, verb: string): Choice => ({ label, command: `/cron ${verb} ${id}` });
  const byState = { active: [choice("Pause", "pause")], paused: [choice("Resume", "resume")], finished: [] };
  return {
    text,
    choices: [
      choice("Run now", "run"),
      ...byState[getScheduleState(actor, schedule)],
      ...(isDeclared(schedule) ? [] : [choice("Delete", "delete")]),
    ],
  };
}

function find(context: CommandContext, id: string): Schedule {
  if (!id) throw commandUsageError(cronCommand);
  return requireSchedule(context.actor.db, id, getScheduleScope(context));
}

function getScheduleScope(context: CommandContext): ScheduleScope {
  return context.private ? "all" : context.run.scope;
}

function typed(text: string): Pick<Schedule, "text" | "untrusted"> {
  return { ...parseInput(z.object({ text: ScheduleText }), { text }), untrusted: false };
}

/** Reads `<head> to <chat> | <text>`. No way of giving a time has the word "to". */
function splitWords(words: string): { head: string; to: string | undefined; text: string } {
  const [before = "", ...after] = words.split("|");
  const [, head = before, to] = /^(.*?)\sto\s+(\S.*)$/is.exec(before) ?? [];
  return { head: head.trim(), to: to?.trim(), text: after.join("|").trim() };
}

function readWhen(words: string, usage: string): When {
  if (!words) throw commandUsageError({ name: "cron", usage });
  return readPhrase(words, Date.now());
}
