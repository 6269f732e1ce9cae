import { randomUUID } from "node:crypto";
import { importHistory, newUser, search, type User } from "./api.ts";
import { type Account, readDataSets } from "./data-sets.ts";
import { round } from "./statistics.ts";
import { startWorkerd, type Workerd } from "./workerd.ts";

export interface Setup {
  /** Worker settings, such as those of an embedding model. */
  settings?: Record<string, string>;
  /** Waits for what an import leaves to the background. */
  settle?(workerd: Workerd, user: User): Promise<void>;
}

/** Recall@10 on each data set in a folder, through the public API, beside plain FTS5. */
export async function measureRecall(folder: string, { settings: extra, settle }: Setup = {}): Promise<void> {
  const sets = readDataSets(folder);
  const settings = { AUTH_SECRET: randomUUID(), PLAN_DAILY_TOKENS: "1000000000", ...extra };
  const workerd = await startWorkerd(settings);
  const table: Record<string, object> = {};
  try {
    for (const { name, accounts } of sets) {
      const [ours, plain]: [number[][], number[][]] = [[], []];
      for (const account of accounts) {
        const user = await newUser(settings);
        await importHistory(workerd, user, account.turns);
        await settle?.(workerd, user);
        ours.push(await sharesFound(`${workerd.dormouse}/api/recall`, user, account));
        plain.push(await sharesFound(`${workerd.bare}/${user.name}/recall`, user, account));
      }
      table[name] = {
        questions: ours.flat().length,
        Dormouse: percent(ours.flat()),
        "plain FTS5": percent(plain.flat()),
        "Dormouse, by account": ours.map((shares) => Math.round(percent(shares))).join(" "),
      };
    }
  } finally {
    await workerd.stop();
  }
  console.log(`Recall@10, in percent, with ${extra?.MODEL_EMBEDDING ?? "no embedding model"}`);
  console.table(table);
}

/** For each question, the share of its evidence that is among the hits. */
async function sharesFound(url: string, { token }: User, { questions }: Account): Promise<number[]> {
  const shares: number[] = [];
  for (const { question, evidence } of questions) {
    const hits = await search(url, token, question);
    shares.push(evidence.filter((id) => hits.includes(id)).length / evidence.length);
  }
  return shares;
}

function percent(shares: number[]): number {
  return round((100 * shares.reduce((sum, share) => sum + share, 0)) / shares.length, 1);
}
