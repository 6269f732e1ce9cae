import type { FileEntry } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { UserError } from "../../../../platform/errors.ts";
import { readZipEntries, type SeekableFile, unpackZipEntry } from "../../../../platform/formats/zip.ts";
import {
  altered,
  type ExportManifest,
  foldName,
  MANIFEST,
  MAX_ENTRIES,
  MAX_ENTRY_BYTES,
  MB,
  notAnExport,
  parseManifest,
  parseObject,
  sha256,
} from "./format.ts";

export interface ArchiveLine {
  /** Its file and number, for a complaint. */
  where: string;
  fields: Record<string, unknown>;
}

/** What file managers leave in a folder. */
const LITTER = /(^|\/)(__macosx\/|(\._[^/]*|\.ds_store|thumbs\.db|desktop\.ini)$)/;

/** An export that holds just the files of its manifest. Each is checked against its hash whenever it is read. */
export class Archive {
  readonly manifest: ExportManifest;
  readonly #entries: Map<string, FileEntry>;

  private constructor(manifest: ExportManifest, entries: Map<string, FileEntry>) {
    this.manifest = manifest;
    this.#entries = entries;
  }

  static async open(file: SeekableFile): Promise<Archive> {
    const found = await filesIn(file);
    const [top, entry] = findManifest(found);
    const manifest = parseManifest(new TextDecoder().decode(await readEntryBytes(entry)));
    found.delete(top + MANIFEST);

    const entries = new Map<string, FileEntry>();
    for (const name of Object.keys(manifest.files)) {
      const listed = found.get(top + foldName(name));
      if (!listed) throw missing(name);
      entries.set(name, listed);
      found.delete(top + foldName(name));
    }
    const added = found.entries().find(([name]) => !LITTER.test(name))?.[1];
    if (added) throw new UserError("invalid", `${added.filename} was added after the export. Take it out.`);
    return new Archive(manifest, entries);
  }

  get unpackedBytes(): number {
    return this.#entries.values().reduce((sum, { uncompressedSize }) => sum + uncompressedSize, 0);
  }

  async read(name: string): Promise<Uint8Array> {
    const entry = this.#entries.get(name);
    if (!entry) throw missing(name);
    const bytes = await readEntryBytes(entry);
    if (sha256(bytes) !== this.manifest.files[name]?.sha256) throw altered(name);
    return bytes;
  }

  async checkFiles(onProgress?: (done: number, all: number) => void): Promise<void> {
    for (const [done, name] of [...this.#entries.keys()].entries()) {
      onProgress?.(done, this.#entries.size);
      await this.read(name);
    }
  }

  /** A sheet's lines, a file at a time. One that the export lacks has none. */
  async *pages(sheet: string): AsyncGenerator<Iterable<ArchiveLine>> {
    for (const name of this.manifest.sheets[sheet] ?? [])
      yield parseJsonLines(name, new TextDecoder().decode(await this.read(name)));
  }

  async *lines(sheet: string): AsyncGenerator<ArchiveLine> {
    for await (const page of this.pages(sheet)) yield* page;
  }
}

function* parseJsonLines(name: string, text: string): Generator<ArchiveLine> {
  let number = 0;
  for (const [line] of text.matchAll(/[^\n]+/g)) {
    const where = `${name}, line ${++number},`;
    yield { where, fields: parseObject(line, where) };
  }
}

async function filesIn(file: SeekableFile): Promise<Map<string, FileEntry>> {
  const tooMany = new UserError(
    "too_large",
    `The zip holds over ${MAX_ENTRIES} files, which no export does.`,
  );
  const found = new Map<string, FileEntry>();
  for await (const entry of readZipEntries(file, tooMany)) {
    const name = foldName(entry.filename).replace(/^\.\//, "");
    if (entry.directory || name.endsWith("/")) continue;
    if (found.has(name)) throw new UserError("invalid", `The zip holds ${entry.filename} twice.`);
    if (found.set(name, entry).size > MAX_ENTRIES) throw tooMany;
  }
  return found;
}

/** With the folder that it is in. The user's own files, which lie deeper, may have its name too. */
function findManifest(found: Map<string, FileEntry>): [top: string, entry: FileEntry] {
  const [first] = [...found]
    .filter(([name]) => `/${name}`.endsWith(`/${MANIFEST}`) && !LITTER.test(name))
    .sort(([a], [b]) => a.length - b.length);
  if (first) return [first[0].slice(0, -MANIFEST.length), first[1]];
  const inner = found.entries().find(([name]) => name.endsWith(".zip") && !LITTER.test(name))?.[1];
  throw notAnExport(inner && `Unpack it and try ${inner.filename}.`);
}

async function readEntryBytes(entry: FileEntry): Promise<Uint8Array> {
  if (entry.uncompressedSize > MAX_ENTRY_BYTES) {
    throw new UserError(
      "too_large",
      `${entry.filename} unpacks to over ${MAX_ENTRY_BYTES / MB} MB, which no file of an export does.`,
    );
  }
  const bytes = new Uint8Array(entry.uncompressedSize);
  let filled = 0;
  for await (const chunk of unpackZipEntry(entry)) {
    bytes.set(chunk, filled);
    filled += chunk.length;
  }
  return bytes;
}

function missing(name: string): UserError {
  return new UserError("invalid", `${name} is in the manifest, but missing from the zip.`);
}
