import { z } from "zod";
import { type Actor, askCheapModel, endpoint, type Plugin } from "../../actor/index.ts";
import { DAY, foldableGroups, foldMemories, renderMemory, spanOfWrites } from "../../cortex/index.ts";
import { type Job, kv } from "../../platform/index.ts";

const OLD_DAYS = 30;
const DELAY_MS = 10_000;
const GROUPS_PER_RUN = 5;
const TRIES = 4;
const LANE = "consolidation";

const INSTRUCTIONS = `You fold old memories about a user into one summary of at most 120 words, in their language.
Keep names, dates and numbers, and add nothing. Answer with JSON alone: {"summary": ""}`;
const Summary = z.object({ summary: z.string().trim().min(10).max(2000) });

const lastRun = kv<{ at: number; latest: number }>("consolidation");

const job: Job<Actor> = {
  name: LANE,
  async run(actor, days, failures) {
    const { db } = actor;
    const groups = failures < TRIES ? foldableGroups(db, Date.now() - Number(days) * DAY) : [];
    for (const group of groups.slice(0, GROUPS_PER_RUN)) {
      const text = group.map(({ version }) => `- ${renderMemory(version, "medium")}`).join("\n");
      const answer = await askCheapModel(actor, {
        cause: "consolidation",
        system: INSTRUCTIONS,
        text,
        shape: Summary,
      });
      if (answer) foldMemories(db, group, answer.summary);
    }
    lastRun.write(db, { at: Date.now(), latest: spanOfWrites(db)?.latest ?? 0 });
    actor.emit("maintenance");
  },
};

/** Folds old memories of low salience into summaries. Only a new write makes it due, so an idle account never runs it. */
export const consolidation: Plugin = {
  name: "consolidation",
  jobs: [job],
  data: { kv: [lastRun] },
  on: {
    maintenance({ db, agenda }) {
      const now = Date.now();
      const writes = spanOfWrites(db);
      if (!writes || writes.since > now - OLD_DAYS * DAY) return;
      const { at = 0, latest = 0 } = lastRun.read(db) ?? {};
      if (writes.latest > latest && now - at >= DAY)
        agenda.ensure({ lane: LANE, job: job.name, ref: `${OLD_DAYS}` }, now + DELAY_MS);
    },
  },
  http: {
    endpoints: [
      endpoint({
        method: "post",
        path: "/api/memories/consolidate",
        summary: "Start folding old memories of low salience into summaries now",
        scope: "memory",
        body: z.strictObject({ olderThanDays: z.number().min(0).max(36_500).default(OLD_DAYS) }),
        status: 202,
        response: z.object({ groups: z.int().describe("How many summaries it will try to write") }),
        run({ db, agenda }, { body: { olderThanDays } }) {
          agenda.schedule({ lane: LANE, job: job.name, ref: `${olderThanDays}` }, Date.now());
          const groups = foldableGroups(db, Date.now() - olderThanDays * DAY);
          return { groups: Math.min(GROUPS_PER_RUN, groups.length) };
        },
      }),
    ],
  },
};
