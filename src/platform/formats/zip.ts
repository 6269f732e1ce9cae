// Reads a zip of any size in little memory. It runs in the Worker, the web app and the command line.
import {
  configure,
  type Entry,
  type FileEntry,
  Reader,
  ZipReader,
} from "@zip.js/zip.js/lib/zip-core-custom.js";
import { UserError } from "../errors.ts";

/** A file that can be read at any place, as a zip must be, without being held in memory. */
export interface SeekableFile {
  size: number;
  read(offset: number, length: number): Promise<Uint8Array>;
}

/** The list of a zip's files is read in one piece. This is room for some 100,000. */
const MAX_DIRECTORY_BYTES = 12 * 2 ** 20;

configure({
  useWebWorkers: false,
  // A chunk can unpack to a thousand times its size, all at once.
  chunkSize: 8 * 1024,
  // Past this number the library queues, and one user's import would wait for another's.
  maxWorkers: Number.MAX_SAFE_INTEGER,
});

class FileReader extends Reader<SeekableFile> {
  readonly #file: SeekableFile;
  readonly #tooMany: UserError;

  constructor(file: SeekableFile, tooMany: UserError) {
    super(file);
    this.#file = file;
    this.#tooMany = tooMany;
    this.size = file.size;
  }

  override async readUint8Array(offset: number, length: number): Promise<Uint8Array> {
    if (length > MAX_DIRECTORY_BYTES) throw this.#tooMany;
    return this.#file.read(offset, length);
  }
}

/** Found through the zip's directory, so that nothing is unpacked. */
export async function* readZipEntries(file: SeekableFile, tooMany: UserError): AsyncGenerator<Entry> {
  try {
    yield* new ZipReader(new FileReader(file, tooMany), {
      // macOS and Info-ZIP write names in UTF-8 without saying so.
      filenameEncoding: "utf-8",
      // Some zips have an entry named "/", and nothing is ever written to a path from one.
      filenameValidation: "tolerant",
    }).getEntriesGenerator();
  } catch (error) {
    throw unreadable("The zip is cut off or damaged", error);
  }
}

/** The library stops at the size that the directory states, so a limit on that size holds. */
export async function* unpackZipEntry(entry: FileEntry): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>({});
  const reader = readable.getReader();
  const written = entry.getData(writable, { checkCrc32: true });
  // Some failures, such as a password, come before the stream is touched and would leave it open.
  written.catch((error: unknown) => reader.cancel(error).catch(() => {}));
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
    await written;
  } catch (error) {
    throw unreadable(`${entry.filename} cannot be unpacked`, error);
  } finally {
    await reader.cancel().catch(() => {});
  }
}

function unreadable(what: string, error: unknown): UserError {
  if (error instanceof UserError) return error;
  const cause = error instanceof Error ? error.message : String(error);
  return new UserError("invalid", `${what} (${cause}). Download the export again.`);
}
