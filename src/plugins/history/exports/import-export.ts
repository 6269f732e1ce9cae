import { UserError } from "../../../platform/errors.ts";
import { toBatches } from "./batches.ts";
import { isOffTheRecord, readChatGpt } from "./chatgpt.ts";
import { readClaude } from "./claude.ts";
import { streamJsonItems } from "./json-list.ts";
import {
  type ExportFile,
  type ImportLimits,
  type ImportTally,
  type JsonDocument,
  MB,
  type ParsedConversation,
} from "./shape.ts";
import { documentsIn } from "./zip.ts";

const CHUNK_BYTES = 64 * 1024;

export type Stage = "checking" | "storing";

interface ImportSink<Held> {
  limits: ImportLimits;
  /** Keeps a batch out of memory until all of the export has been read. */
  hold(batch: ParsedConversation[]): Held | Promise<Held>;
  store(held: Held): Promise<ImportTally>;
  onProgress?(stage: Stage, share: number): void;
}

/** Stores nothing until the last byte is read, so that a fault anywhere in the files changes nothing. */
export async function importExport<Held>(
  files: readonly ExportFile[],
  destination: ImportSink<Held>,
): Promise<ImportTally> {
  const tally: ImportTally = { conversations: 0, added: 0, known: 0, empty: 0 };
  const held: Held[] = [];
  try {
    for await (const batch of toBatches(conversationsIn(files, destination, tally))) {
      held.push(await destination.hold(batch));
    }
  } catch (error) {
    throw error instanceof UserError
      ? new UserError(error.code, `${error.message} Nothing was imported.`)
      : error;
  }
  for (const [index, batch] of held.entries()) {
    destination.onProgress?.("storing", index / held.length);
    const stored = await destination.store(batch);
    for (const count of ["added", "known", "empty"] as const) tally[count] += stored[count];
  }
  return tally;
}

async function readDocuments(file: ExportFile): Promise<JsonDocument[]> {
  if (String.fromCharCode(...(await file.read(0, 2))) === "PK") return documentsIn(file);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) yield file.read(offset, CHUNK_BYTES);
  }
  return [{ name: file.name, size: file.size, chunks }];
}

async function* conversationsIn(
  files: readonly ExportFile[],
  { limits, onProgress }: ImportSink<unknown>,
  tally: ImportTally,
): AsyncGenerator<ParsedConversation> {
  const over = (what: string): UserError =>
    new UserError("too_large", `The export holds more than ${what}. ${limits.advice}`);
  const documents = (await Promise.all(files.map(readDocuments))).flat();
  const size = documents.reduce((sum, document) => sum + document.size, 0);
  if (size > limits.jsonBytes) throw over(`${limits.jsonBytes / MB} MB of JSON`);

  let [read, messages] = [0, 0];
  const onRead = (bytes: number): void => {
    read += bytes;
    onProgress?.("checking", read / size);
  };
  for (const document of documents) {
    let position = 0;
    for await (const item of streamJsonItems(document, limits, onRead)) {
      position += 1;
      if (isOffTheRecord(Object(item))) {
        tally.excluded = (tally.excluded ?? 0) + 1;
        continue;
      }
      const conversation = readConversation(Object(item), `${document.name}, conversation ${position}`);
      tally.conversations += 1;
      messages += conversation.messages.length;
      if (tally.conversations > limits.conversations) throw over(`${limits.conversations} conversations`);
      if (messages > limits.messages) throw over(`${limits.messages} messages`);
      yield conversation;
    }
  }
}

function readConversation(item: Record<string, unknown>, place: string): ParsedConversation {
  try {
    if ("mapping" in item) return readChatGpt(item);
    if ("chat_messages" in item) return readClaude(item);
    throw new UserError("invalid", "it has neither ChatGPT's `mapping` nor Claude's `chat_messages`.");
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const title = item.title ?? item.name;
    const named = typeof title === "string" && title ? ` (${JSON.stringify(title.slice(0, 80))})` : "";
    throw new UserError("invalid", `${place}${named}: ${error.message}`);
  }
}
