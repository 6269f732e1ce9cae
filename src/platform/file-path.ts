import { UserError } from "./errors.ts";

/** Control characters, line breaks, and characters that reverse the direction of text. */
const UNSAFE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\u202a-\u202e\u2066-\u2069]/u;

/** Normalises a folder's path. The workspace's root is the empty string. */
export function parseFolderPath(given: string): string {
  if (UNSAFE.test(given)) throw new UserError("invalid", "A path cannot hold control characters.");
  const names = given
    .normalize("NFC")
    .split(/[/\\]/)
    .map((name) => name.trim())
    .filter((name) => name !== "" && name !== ".");
  if (names.includes("..")) throw new UserError("invalid", 'A path cannot hold "..". Give it from the top.');
  return names.join("/");
}

/** Normalises a file's path. */
export function parseFilePath(given: string): string {
  const path = parseFolderPath(given);
  if (path === "" || /[/\\]\s*$/.test(given))
    throw new UserError("invalid", 'The path must name a file, as in "notes/plan.md".');
  return path;
}
