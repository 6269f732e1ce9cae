// Where a file that someone sent is kept, and what happens if it cannot be fetched.
import { hash, logError, UserError } from "../../platform/index.ts";

/** After so many failures, the message goes on without what was being fetched for it. */
export const DOWNLOAD_TRIES = 4;

/** `origin` tells one upload from another. */
export function toUploadFolder(channel: string, ...origin: string[]): string {
  return `${channel}/${hash("upload", ...origin).slice(0, 12)}`;
}

/** Throws the error while the job should try again. After that it returns what to tell the sender. */
export function toDownloadError(
  { name, label }: { name: string; label: string },
  error: unknown,
  failures: number,
): UserError {
  if (error instanceof UserError) return error;
  if (failures < DOWNLOAD_TRIES) throw error;
  logError(`${name}.download`, error);
  return new UserError("not_found", `${label} did not hand it over. Please send it again.`);
}

/** The paths of a message's files, or undefined if it has none. Throws if one could not be kept. */
export function requireUploads(uploads: readonly (string | UserError)[]): string[] | undefined {
  const paths = uploads.map((upload) => {
    if (typeof upload === "string") return upload;
    throw new UserError(upload.code, `I could not take that file. ${upload.message}`);
  });
  return paths.length > 0 ? paths : undefined;
}
