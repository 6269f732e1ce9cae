import { UserError } from "../../platform/errors.ts";
import { parseFilePath } from "../../platform/file-path.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { files } from "./tables.ts";

export type FileArea = (typeof files.$inferSelect)["shelf"];

export const RESULTS_FOLDER = ".results";
export const VERSIONS_FOLDER = ".versions";
export const PERSONA_FILES = ["SOUL.md", "AGENTS.md"] as const;

const MAX_PATH_LENGTH = 300;

export function parseWritablePath(given: string): string {
  const path = parseFilePath(given);
  if (path.length > MAX_PATH_LENGTH)
    throw new UserError(
      "invalid",
      `The path has ${path.length} characters, and the limit is ${MAX_PATH_LENGTH}.`,
    );
  if (getFileArea(path) !== "files")
    throw new UserError(
      "invalid",
      `${RESULTS_FOLDER} and ${VERSIONS_FOLDER} are kept by Dormouse. Choose another path.`,
    );
  return path;
}

export function getFileArea(path: string): FileArea {
  return isWithin(path, RESULTS_FOLDER) ? "results" : isWithin(path, VERSIONS_FOLDER) ? "versions" : "files";
}

function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** Whether the agent takes a file as instructions. */
export function isInstructionFile({ data }: Actor, path: string): boolean {
  return [...PERSONA_FILES, ...data.flatMap(({ instructionFiles = [] }) => instructionFiles)].some((each) =>
    each.endsWith("/") ? path.startsWith(each) : path === each,
  );
}
