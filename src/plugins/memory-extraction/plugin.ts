import { z } from "zod";
import { type Eraser, endpoint, type Plugin } from "../../actor/index.ts";
import { findStoredMemory } from "../../cortex/index.ts";
import { forgotten, minedThrough, readUnminedBatch } from "./backlog.ts";
import { languages } from "./extract.ts";
import { extractionJob, extractionSettings, extractNow, scheduleExtraction } from "./job.ts";
import { recentMessagesContext } from "./recent-messages.ts";

const extractionEraser: Eraser = {
  stage: "last",
  *find({ db }, { memories }, found) {
    if (found.length === 0) return;
    const { times = 0, sources = [] } = forgotten.read(db) ?? {};
    const origins = [...memories].flatMap((id) => findStoredMemory(db, id)?.origin ?? []);
    const unmined = [...sources, ...origins].filter((seq) => seq > (minedThrough.read(db) ?? 0));
    yield { erase: () => forgotten.write(db, { times: times + 1, sources: unmined }) };
  },
};

/** Draws lasting memories from what the user said, several messages at a time. */
export const writeBack: Plugin = {
  name: "memory-extraction",
  jobs: [extractionJob],
  data: { kv: [minedThrough, forgotten, languages], erasers: [extractionEraser] },
  health: { settings: [extractionSettings] },
  on: { maintenance: scheduleExtraction, prepareTurn: recentMessagesContext },
  http: {
    endpoints: [
      endpoint({
        method: "post",
        path: "/api/memories/write-back",
        summary: "Draw memories from the latest messages now, without waiting for a silence",
        scope: "memory",
        status: 202,
        response: z.object({ waiting: z.int().describe("How many messages it has yet to read, up to 20") }),
        run(actor) {
          const waiting = readUnminedBatch(actor.db).batch.length;
          if (waiting > 0) extractNow(actor);
          return { waiting };
        },
      }),
    ],
  },
};
