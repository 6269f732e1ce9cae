import { UserError } from "../../../platform/errors.ts";
import { readZipEntries, unpackZipEntry } from "../../../platform/formats/zip.ts";
import type { ExportFile, JsonDocument } from "./shape.ts";

const CONVERSATIONS = /(^|[\\/])conversations(-\d+)?\.json$/i;
const MAX_DOCUMENTS = 2000;

/** The files of conversations in a zip. Its images are never read. */
export async function documentsIn(file: ExportFile): Promise<JsonDocument[]> {
  const tooMany = new UserError(
    "too_large",
    "The zip holds too many files. Import its conversations.json alone.",
  );
  const documents: JsonDocument[] = [];
  let inner: string | undefined;
  for await (const entry of readZipEntries(file, tooMany)) {
    // OpenAI's privacy portal packs a zip of conversations beside zips of other things.
    if (entry.filename.endsWith(".zip") && !/conversations/i.test(inner ?? "")) inner = entry.filename;
    if (entry.directory || !CONVERSATIONS.test(entry.filename)) continue;
    documents.push({
      name: entry.filename,
      size: entry.uncompressedSize,
      chunks: () => unpackZipEntry(entry),
    });
    if (documents.length > MAX_DOCUMENTS) throw tooMany;
  }
  if (documents.length > 0) return documents;
  const hint = inner
    ? `Unpack it and try ${inner}.`
    : "Use only the zips of conversations from ChatGPT or Claude.";
  throw new UserError("invalid", `${file.name} holds no conversations.json. ${hint}`);
}
