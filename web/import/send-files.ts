import { UserError } from "../../src/platform/errors.ts";
import { importExport, type Stage } from "../../src/plugins/history/exports/import-export.ts";
import {
  type ExportFile,
  type ImportLimits,
  type ImportTally,
  MB,
  type ParsedConversation,
} from "../../src/plugins/history/exports/shape.ts";
import { backOff, isTransient } from "../api/request.ts";
import type { Body } from "../api/routes.ts";
import { api } from "../api/session.ts";

const TRIES = 4;

const LIMITS: ImportLimits = {
  jsonBytes: 2048 * MB,
  conversationBytes: 200 * MB,
  conversations: 200_000,
  messages: 1_000_000,
  advice: "That is more than Dormouse imports at once.",
};

/** Parses an export in the browser and sends only its text, so its images never leave the computer. */
export function sendFiles(
  files: readonly File[],
  signal: AbortSignal,
  onProgress: (stage: Stage, share: number) => void,
): Promise<ImportTally> {
  async function store(held: Blob, failures = 0): Promise<ImportTally> {
    const conversations: Body<"POST /api/conversations/import">["conversations"] = JSON.parse(
      await held.text(),
    );
    signal.throwIfAborted();
    try {
      return await api("POST /api/conversations/import", { body: { conversations } });
    } catch (error) {
      if (failures + 1 === TRIES || !isTransient(error)) throw error;
      await new Promise((resolve) => setTimeout(resolve, backOff(failures)));
      return store(held, failures + 1);
    }
  }
  return importExport(files.map(exportFile), { limits: LIMITS, hold, store, onProgress }).catch(
    (error: Error) => {
      if (error instanceof UserError) throw error;
      throw new Error(`The import stopped. ${error.message} Choose the file again to add what is missing.`);
    },
  );
}

/** A browser can move a Blob to disk, so a large export need not fit in memory. */
function hold(batch: ParsedConversation[]): Blob {
  return new Blob([JSON.stringify(batch)]);
}

function exportFile(file: File): ExportFile {
  return {
    name: file.name,
    size: file.size,
    read: async (offset, length) => new Uint8Array(await file.slice(offset, offset + length).arrayBuffer()),
  };
}
