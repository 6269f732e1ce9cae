import { hash as digest } from "node:crypto";
import type { ToolContext } from "../../actor/interfaces/tool.ts";
import { contentOf } from "../../actor/workspace/content.ts";
import { saveFile } from "../../actor/workspace/workspace.ts";
import type { Keep } from "./content.ts";
import type { Server } from "./servers.ts";

/** Of one answer, which could otherwise use up the workspace's quota. */
const MOST_FILES = 10;

/** A file is named by its content, so a call that runs again adds none. A full workspace does not fail the call. */
export function keeperFor({ actor, signal }: ToolContext, server: Server): Keep {
  let kept = 0;
  return async (bytes, type) => {
    if (++kept > MOST_FILES) return `not saved: the limit is ${MOST_FILES} files`;
    const extension = /^\w+\/(?:x-)?([a-z\d]{1,5})(?:;|$)/i.exec(type)?.[1]?.toLowerCase() ?? "bin";
    const path = `mcp/${server.name}/${digest("sha256", bytes).slice(0, 12)}.${extension}`;
    try {
      const content = await contentOf(path, bytes);
      signal.throwIfAborted();
      saveFile(actor, path, content, { uploaded: false, untrusted: true });
      return `saved as the file ${path}`;
    } catch (error) {
      return `not saved: ${(error as Error).message}`;
    }
  };
}
