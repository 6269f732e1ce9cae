import { Refusal } from "../../platform/errors.ts";
import type { files } from "./tables.ts";
import { pathOf } from "../../platform/file-path.ts";

export type Shelf = (typeof files.$inferSelect)["shelf"];

export const RESULTS = ".results";
export const VERSIONS = ".versions";
export const SKILLS = "skills";
export const CHECKLIST = "HEARTBEAT.md";
export const PERSONA = ["SOUL.md", "AGENTS.md"] as const;

const LONGEST_PATH = 300;



export function writablePathOf(given: string): string {
  const path = pathOf(given);
  if (path.length > LONGEST_PATH)
    throw new Refusal("invalid", `The path has ${path.length} characters, and the limit is ${LONGEST_PATH}.`);
  if (shelfOf(path) !== "files")
    throw new Refusal("invalid", `${RESULTS} and ${VERSIONS} are kept by Dormouse. Choose another path.`);
  return path;
}

export function shelfOf(path: string): Shelf {
  return isWithin(path, RESULTS) ? "results" : isWithin(path, VERSIONS) ? "versions" : "files";
}

function isWithin(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

/** Whether the agent takes a file as instructions. */
export function steers(path: string): boolean {
  return [...PERSONA, CHECKLIST].includes(path) || isWithin(path, SKILLS);
}
