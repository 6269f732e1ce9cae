import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Said } from "./api.ts";

export interface Account {
  turns: Said[];
  /** `evidence` has the ids of the turns that answer it. */
  questions: { question: string; evidence: string[] }[];
}

export function readDataSets(folder: string): { name: string; accounts: Account[] }[] {
  const files = readdirSync(folder).filter((file) => file.endsWith(".json"));
  if (files.length === 0)
    throw new Error(`${folder} holds no .json data set. See docs/contributing/benchmarks.md.`);
  return files.map((file) => ({
    name: basename(file, ".json"),
    accounts: JSON.parse(readFileSync(join(folder, file), "utf8")) as Account[],
  }));
}
