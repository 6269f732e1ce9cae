import { z } from "zod";
import { endpoint } from "../../actor/endpoint.ts";
import type { Forgetter } from "../../actor/forget.ts";
import type { Plugin } from "../../actor/plugin.ts";
import { storedMemory } from "../../cortex/journal/projection.ts";
import { forgotten, minedThrough, nextBatch } from "./backlog.ts";
import { languages } from "./extract.ts";
import { planWriteBack, writeBackJob, writeBackNow, writeBackSettings } from "./job.ts";
import { saidLately } from "./lately.ts";

const forgetter: Forgetter = {
  tables: [],
  *find({ db }, { memories }, found) {
    if (found.length === 0) return;
    const { times = 0, sources = [] } = forgotten.read(db) ?? {};
    const origins = [...memories].flatMap((id) => storedMemory(db, id)?.origin ?? []);
    const unmined = [...sources, ...origins].filter((seq) => seq > (minedThrough.read(db) ?? 0));
    yield { erase: () => forgotten.write(db, { times: times + 1, sources: unmined }) };
  },
};

/** Draws lasting memories from what the user said, several messages at a time. */
export const writeBack: Plugin = {
  holding: { tables: [], marks: [minedThrough, forgotten, languages] },
  jobs: [writeBackJob],
  forgetters: [forgetter],
  settings: [writeBackSettings],
  upkeep: planWriteBack,
  equip: saidLately,
  endpoints: [
    endpoint({
      method: "post",
      path: "/api/memories/write-back",
      summary: "Draw memories from the latest messages now, without waiting for a silence",
      status: 202,
      response: z.object({ waiting: z.int().describe("How many messages it has yet to read, up to 20") }),
      run(actor) {
        const waiting = nextBatch(actor.db).batch.length;
        if (waiting > 0) writeBackNow(actor);
        return { waiting };
      },
    }),
  ],
};
