import type { Media, Said } from "../../agent/transcript.ts";
import type { Database } from "../../cortex/database.ts";
import { Refusal } from "../../cortex/refusal.ts";
import type { TurnContext } from "../plugin.ts";
import { isImage } from "./content.ts";
import { documentLimit, pieceOf, readCall } from "./results.ts";
import { bytesOf, findFile, type StoredFile, textOf } from "./store.ts";
import { requireFile } from "./workspace.ts";

export const MAX_ATTACHMENTS = 10;
/** In base64 this is 5 MB, the lowest limit among providers. */
const MAX_IMAGE_BYTES = 3.75 * 2 ** 20;
/** Each step of the turn holds several copies of them in memory. */
const MAX_MEDIA_BYTES = 8 * 2 ** 20;

/** The paths of a message's attachments as they are stored, or a refusal that names the one at fault. */
export function checkAttachments(db: Database, paths: readonly string[]): string[] {
  const files = new Map(paths.map((given) => requireFile(db, given)).map((file) => [file.path, file]));
  for (const [{ path }, fault] of faultsOf([...files.values()])) {
    if (fault) throw new Refusal("invalid", `attachments: "${path}" cannot be attached. ${fault}`);
  }
  return [...files.keys()];
}

/** A message with its attachments, as the model gets it. `tokens` is the room for their text in a small window. */
export function withAttachments(
  context: TurnContext,
  said: Said,
  paths: readonly string[],
  tokens: number,
): Said {
  if (paths.length === 0) return said;
  const { db } = context.actor;
  // A file may have changed while its message waited.
  const faults = faultsOf(
    paths
      .flatMap((path) => findFile(db, path) ?? [])
      .filter(({ scope }) => context.private || scope === context.view.writes),
  );
  const media: Media[] = [];
  const share =
    documentLimit(context, tokens) /
    Math.max(1, [...faults.keys()].filter(({ type }) => !isImage(type)).length);
  const parts = paths.map((path) => {
    const [file, fault] = faults.entries().find(([each]) => each.path === path) ?? [];
    if (!file || fault)
      return `[Attached: ${path}, which cannot be read. ${fault ?? "It has been deleted."}]`;
    if (!isImage(file.type))
      return `[Attached: ${path}]\n${pieceOf(textOf(db, file), readCall(path), 0, share)}`;
    media.push({ name: path, type: file.type, base64: bytesOf(db, file).toString("base64") });
    return `[Attached: ${path}]`;
  });
  const text = [said.text, ...parts].join("\n\n");
  return { ...said, text, untrusted: true, ...(media.length > 0 && { media }) };
}

function faultsOf(files: readonly StoredFile[]): Map<StoredFile, string | null> {
  let total = 0;
  const faultOf = ({ type, size, fault }: StoredFile): string | null => {
    if (!isImage(type)) return fault;
    if (size === 0) return "It is empty.";
    if (size > MAX_IMAGE_BYTES)
      return `An image can have at most ${MAX_IMAGE_BYTES / 2 ** 20} MB. Scale it down.`;
    total += size;
    return total > MAX_MEDIA_BYTES
      ? `A message's images can have ${MAX_MEDIA_BYTES / 2 ** 20} MB in all.`
      : null;
  };
  return new Map(files.map((file) => [file, faultOf(file)]));
}
