import { z } from "zod";
import { endpoint } from "../../actor/http/endpoint.ts";
import type { Forgetter } from "../../actor/interfaces/eraser.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { storedMemory } from "../../cortex/journal/projection.ts";
import { forgotten, minedThrough, nextBatch } from "./backlog.ts";
import { languages } from "./extract.ts";
import { planWriteBack, writeBackJob, writeBackNow, writeBackSettings } from "./job.ts";
import { saidLately } from "./lately.ts";

const forgetter: Forgetter = {
  stage: "last",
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
name: "memory-extraction",
jobs: [writeBackJob],
data: { kv: [minedThrough, forgotten, languages], erasers: [forgetter] },
health: { settings: [writeBackSettings] },
on: { maintenance: planWriteBack,
prepareTurn: saidLately },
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
        const waiting = nextBatch(actor.db).batch.length;
        if (waiting > 0) writeBackNow(actor);
        return { waiting };
      },
    }),
  ] },
};
