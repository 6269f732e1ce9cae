import { hash as digest } from "node:crypto";
import { parseFileContent, saveFile, type ToolContext } from "../../../actor/index.ts";
import type { Server } from "../servers.ts";
import type { StoreMedia } from "./content.ts";

/** Of one answer, which could otherwise use up the workspace's quota. */
const MAX_FILES = 10;

/** A file is named by its content, so a call that runs again adds none. A full workspace does not fail the call. */
export function createMediaStore({ actor, signal }: ToolContext, server: Server): StoreMedia {
  let kept = 0;
  return async (bytes, type) => {
    if (++kept > MAX_FILES) return `not saved: the limit is ${MAX_FILES} files`;
    const extension = /^\w+\/(?:x-)?([a-z\d]{1,5})(?:;|$)/i.exec(type)?.[1]?.toLowerCase() ?? "bin";
    const path = `mcp/${server.name}/${digest("sha256", bytes).slice(0, 12)}.${extension}`;
    try {
      const content = await parseFileContent(path, bytes);
      signal.throwIfAborted();
      saveFile(actor, path, content, { uploaded: false, untrusted: true });
      return `saved as the file ${path}`;
    } catch (error) {
      return `not saved: ${(error as Error).message}`;
    }
  };
}
