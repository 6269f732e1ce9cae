// This folder runs in the Worker and in the web app, so nothing in it may need either's runtime.
import type { SeekableFile } from "../../../platform/formats/zip.ts";

export const MB = 2 ** 20;
/** At three bytes a character, this keeps a row under the 2 MB that a Durable Object allows. */
export const MAX_TEXT_LENGTH = 500_000;
export const MAX_LABEL_LENGTH = 200;

export interface ParsedMessage {
  id: string;
  role: "user" | "assistant";
  speaker?: string;
  text: string;
  at: string;
}

/** As `POST /api/conversations/import` takes it. */
export interface ParsedConversation {
  name: string;
  title: string | undefined;
  messages: ParsedMessage[];
}

export interface ImportTally {
  conversations: number;
  added: number;
  known: number;
  empty: number;
  /** Conversations that the user had kept out of memory, if there were any. */
  excluded?: number;
}

export interface ExportFile extends SeekableFile {
  name: string;
}

/** JSON text: a file by itself, or one in a zip. */
export interface JsonDocument {
  name: string;
  size: number;
  chunks(): AsyncIterable<Uint8Array>;
}

export interface ImportLimits {
  /** Of all the documents together, unpacked. */
  jsonBytes: number;
  conversationBytes: number;
  conversations: number;
  messages: number;
  /** What to do about an export that is past one of them. */
  advice: string;
}
