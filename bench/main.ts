import { parseArgs } from "node:util";
import { command } from "../scripts/system/command.ts";
import { measureAlarmRows, measureLateness } from "./alarms.ts";
import { measureBesideThink } from "./beside-think.ts";
import { measureBill } from "./bill/month.ts";
import { measureCompileTime } from "./compile-time.ts";
import { measureCost } from "./cost.ts";
import { measureDeletion, measureRedactions } from "./deletion.ts";
import { measureEncryptedCrowd } from "./encrypted-crowd.ts";
import { measureExport } from "./export.ts";
import { measureEvicted, measureNewUser, measureRested, measureWarm } from "./first-token.ts";
import { measureFlood } from "./flood.ts";
import { measureGuessing } from "./guessing.ts";
import { measureGuestReminders } from "./guest-reminders.ts";
import { measureIdle } from "./idle.ts";
import { measureLimits } from "./limits.ts";
import { measureLongHistory } from "./long-history.ts";
import { measureMatrixReply } from "./matrix-reply.ts";
import { measureMemoryRows } from "./memory-rows.ts";
import { measurePlanRows } from "./plan-rows.ts";
import { measureRecall } from "./recall.ts";
import { measureResidentMemory } from "./resident-memory.ts";
import { measureSearchTime } from "./search-time.ts";
import { measureStartUp } from "./start-up.ts";
import { measureThroughput } from "./throughput.ts";
import { measureToolSteps } from "./tool-steps.ts";
import { measureTurnRows } from "./turn-rows.ts";
import { measureUnconfigured } from "./unconfigured.ts";
import { measureVectors } from "./vectors.ts";
import { measureRecallWithVectors } from "./vectors-recall.ts";

const PARTS: Record<string, (folder: string | undefined, before?: string) => Promise<unknown>> = {
  bill: measureBill,
  "beside-think": measureBesideThink,
  "long-history": measureLongHistory,
  deletion: measureDeletion,
  redactions: measureRedactions,
  "turn-rows": measureTurnRows,
  idle: measureIdle,
  "resident-memory": measureResidentMemory,
  cost: measureCost,
  "two-requests": () => measureWarm(2),
  rested: measureRested,
  "start-up": measureStartUp,
  unconfigured: measureUnconfigured,
  "tool-steps": measureToolSteps,
  "search-time": measureSearchTime,
  "memory-rows": measureMemoryRows,
  "compile-time": measureCompileTime,
  "plan-rows": measurePlanRows,
  "alarm-rows": measureAlarmRows,
  lateness: measureLateness,
  "matrix-reply": measureMatrixReply,
  "encrypted-crowd": measureEncryptedCrowd,
  export: measureExport,
  limits: measureLimits,
  flood: measureFlood,
  "guest-reminders": measureGuestReminders,
  guessing: measureGuessing,
  recall: async (folder) =>
    folder
      ? measureRecall(folder)
      : console.log("Skipped recall@10: name the folder of its data sets to measure it."),
  vectors: measureVectors,
  "recall-with-vectors": async (folder) => {
    if (folder) await measureRecallWithVectors(folder);
  },
};

/** The pieces of `beside-think`, which a whole run does not repeat. */
const PIECES: typeof PARTS = {
  warm: () => measureWarm(),
  "new-user": measureNewUser,
  evicted: measureEvicted,
  throughput: measureThroughput,
};

command(async (args) => {
  const { values, positionals } = parseArgs({
    args,
    options: { only: { type: "string", multiple: true }, before: { type: "string" } },
    allowPositionals: true,
  });
  const names = values.only ?? Object.keys(PARTS);
  const choices = { ...PIECES, ...PARTS };
  const unknown = names.find((name) => !Object.hasOwn(choices, name));
  if (unknown)
    throw new Error(`There is no part "${unknown}". Choose from ${Object.keys(choices).join(", ")}.`);
  for (const name of names) await choices[name]?.(positionals[0], values.before);
});
