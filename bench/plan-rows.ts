import { randomUUID } from "node:crypto";
import { waitUntil } from "../scripts/system/wait.ts";
import { call, newUser } from "./api.ts";
import { startInstantModel, TOKEN } from "./instant-model.ts";
import { round } from "./statistics.ts";
import { startWorkerd } from "./workerd.ts";

/** In leaves. The first is the usual size. */
const SIZES = [10, 20, 50, 100];
const PATIENCE_MS = 60_000;

interface Shown {
  id: string;
  state: string;
  hash: string;
  note?: string;
}

/** The rows that a plan writes from its acceptance to its report. */
export async function measurePlanRows(): Promise<void> {
  let leaves = 0;
  const model = await startInstantModel((request) => {
    const answers: Record<string, object> = {
      verb: { verb: "analyze", confidence: 1 },
      frame: { criteria: ["It is reviewed"], confidence: 1 },
      plan: buildOutline(leaves),
      verdict: { criteria: [{ met: true, why: "It is." }] },
    };
    const answer = answers[/one JSON object, the \\"(\w+)/.exec(request)?.[1] ?? ""];
    return { content: answer ? JSON.stringify(answer) : TOKEN };
  });
  const settings = { AUTH_SECRET: randomUUID(), MODEL_BASE_URL: model, MODEL_MAIN: "main" };
  const workerd = await startWorkerd(settings, ["walk-worker.js", "count-rows.js"]);
  const written: number[] = [];
  try {
    for (leaves of SIZES) written.push(await rowsOfWalk(workerd.dormouse, (await newUser(settings)).token));
  } finally {
    await workerd.stop();
  }
  console.log("Rows written by a plan's walk");
  console.table(
    Object.fromEntries(
      SIZES.map((size, n) => {
        const rows = written[n] ?? 0;
        return [
          `${size} nodes`,
          { rows, "a node": round(rows / size, 1), "to the first": round(rows / (written[0] ?? 1)) },
        ];
      }),
    ),
  );
}

async function rowsOfWalk(url: string, token: string): Promise<number> {
  const { id } = await call<Shown>(`${url}/api/plans`, token, {
    request: "Review my week",
    skill: "weekly-review",
  });
  const read = (): Promise<Shown> => call(`${url}/api/plans/${id}`, token);
  const reaches = async (wanted: string): Promise<number> => {
    await waitUntil(async () => [wanted, "failed"].includes((await read()).state), PATIENCE_MS);
    const { state, note } = await read();
    if (state !== wanted) throw new Error(`The plan is ${state}. ${note ?? ""}`);
    const { byCursors, unseen } = await call<{ byCursors: number; unseen: number }>(`${url}/rows`, token);
    return byCursors + unseen;
  };
  const before = await reaches("proposed");
  await call(`${url}/api/plans/${id}/accept`, token, { hash: (await read()).hash });
  return (await reaches("completed")) - before;
}

/** Rounds of five: two calls and two steps at once, and then a step that takes their outputs. */
function buildOutline(leaves: number): object {
  const rounds = Array.from({ length: leaves / 5 }, (_, n) => {
    const recall = { kind: "tool_call", tool: "memory_recall", arguments: { query: "my week" } };
    const think = { kind: "step", prompt: "Think." };
    const parts = [recall, recall, think, think].map((part, k) => ({
      ...part,
      id: `part${n}_${k}`,
      title: "A part",
    }));
    const children = parts.map(({ id }) => id);
    const prompt = children.map((id) => `{{output:${id}}}`).join(" ");
    return {
      parts,
      steps: [
        { id: `round${n}`, kind: "parallel", children },
        { id: `sum${n}`, kind: "step", title: "Sum up", prompt },
      ],
    };
  });
  const children = rounds.flatMap(({ steps }) => steps.map(({ id }) => id));
  const nodes = [
    { id: "root", kind: "sequential", children },
    ...rounds.flatMap(({ parts, steps }) => [...parts, ...steps]),
  ];
  return { title: "Review the week", root: "root", nodes };
}
