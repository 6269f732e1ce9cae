import { z } from "zod";
import { isRebuilding } from "../../../cortex/journal/projection.ts";
import { latestMessages } from "../../../cortex/messages/messages.ts";
import { formatCount } from "../../../cortex/recall/lines.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import { failingEntries } from "../../../platform/scheduler/queue.ts";
import { findSettingProblems } from "../../../platform/settings.ts";
import { getTimeZone, localTime } from "../../account/profile.ts";
import { tokensLeft } from "../../billing/meter.ts";
import { embeddingSettings, modelSettings } from "../../config/model-settings.ts";
import { endpoint } from "../../http/endpoint.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Command } from "../../interfaces/command.ts";
import { embeddingStalled } from "../../models/embedding.ts";
import { findRun } from "../../runs/runs.ts";

const MESSAGES_READ = 40;
const FAILURES_SHOWN = 3;

export const diagnoseCommand: Command = {
  name: "diagnose",
  summary: "Look for what is wrong with your account",
  access: "private",
  run({ actor }) {
    const faults = findAccountProblems(actor);
    const size = `Your account takes ${(actor.db.$client.sql.databaseSize / 2 ** 20).toFixed(1)} MB.`;
    return `${faults.length > 0 ? bulletList(faults) : "I found nothing wrong."}\n\n${size}`;
  },
};

export const diagnosis = endpoint({
  method: "get",
  path: "/api/diagnosis",
  summary: "List what is wrong with the account, as /diagnose does",
  response: z.object({ faults: z.array(z.string()) }),
  run: (actor) => ({ faults: findAccountProblems(actor) }),
});

function findAccountProblems(actor: Actor): string[] {
  return [...findKernelProblems(actor), ...actor.emit("diagnose").flat()];
}

function* findKernelProblems(actor: Actor): Iterable<string> {
  const { db, env } = actor;
  const zone = getTimeZone(db);
  yield* [modelSettings, embeddingSettings].flatMap((read) => findSettingProblems(read, env));
  if (tokensLeft(actor) <= 0) yield "Today's allowance of tokens is used up. See /usage.";
  if (!zone) yield "Your time zone is not known, so times are in UTC. Set it with /timezone.";
  if (embeddingStalled.read(db)) yield "The embedding model is too slow, so recall goes by keywords for now.";
  if (isRebuilding(db)) yield "Your memory is being rebuilt, and answers wait for that.";
  for (const [job, entries] of Map.groupBy(failingEntries(db), ({ job }) => job))
    yield `Background work is being tried again: ${formatCount(entries.length, "job")} of the kind ${inlineCode(job)}.`;

  const latest = latestMessages(db, MESSAGES_READ);
  const commands = new Set(latest.filter(({ role }) => role === "command").map(({ run }) => run));
  const failures = latest.flatMap(({ id, text, at }) => {
    const run = commands.has(id) ? undefined : findRun(db, id);
    if (run?.ending !== "failed") return [];
    return `Run ${inlineCode(id)} failed on ${localTime(at, zone)}: ${inlineCode(text.slice(run.streamed).slice(0, 300))}`;
  });
  yield* failures.slice(0, FAILURES_SHOWN);
}
