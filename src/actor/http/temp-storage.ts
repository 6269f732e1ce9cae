// Room in an Actor's storage for what is larger than memory, for as long as one upload or download takes.
import { UserError } from "../../platform/errors.ts";
import type { SeekableFile } from "../../platform/formats/zip.ts";
import { type Job, RetryLater } from "../../platform/scheduler/agenda.ts";
import { sizes } from "../billing/storage.ts";
import type { Actor } from "../interfaces/actor.ts";

export const PART_BYTES = 2 ** 20;
const SWEEP_MS = 30_000;
const UPLOAD = "upload";

/** A blob's size is stored each time it has grown by this much, so that many small values cost few rows. */
const RECORD_EVERY_BYTES = 64 * 1024;

const open = new WeakMap<Actor, Map<string, TempBlob>>();

/** Deletes a temporary blob that a crash left behind or that nobody uses, since forgetting cannot search it. */
export const sweepTempBlobJob: Job<Actor> = {
  name: "staging.sweep",
  run(actor, name) {
    const blob = findTempBlob(actor, name);
    if (blob && !blob.isAbandoned) throw new RetryLater(SWEEP_MS);
    if (blob) blob.close();
    else sweep(actor, name);
  },
};

export function findTempBlob(actor: Actor, name: string): TempBlob | undefined {
  return open.get(actor)?.get(name);
}

/** Storage for values of up to 2 MB, numbered from 0. It takes the place of an earlier one of its name. */
export class TempBlob {
  static readonly IDLE_MS = 5 * 60_000;
  readonly #actor: Actor;
  readonly #name: string;
  #places = 0;
  #unrecorded = 0;
  #usedAt = Date.now();

  constructor(actor: Actor, name: string) {
    this.#actor = actor;
    this.#name = name;
    sweep(actor, name);
    open.getOrInsert(actor, new Map()).set(name, this);
    const work = { lane: stagingLane(name), job: sweepTempBlobJob.name, ref: name };
    actor.agenda.schedule(work, Date.now() + SWEEP_MS);
  }

  get isAbandoned(): boolean {
    return Date.now() - this.#usedAt > TempBlob.IDLE_MS;
  }

  put(value: unknown): number {
    const { db } = this.#actor;
    const before = db.$client.sql.databaseSize;
    this.#use().put(toStorageKey(this.#name, this.#places), value);
    this.#unrecorded += db.$client.sql.databaseSize - before;
    if (this.#unrecorded >= RECORD_EVERY_BYTES) {
      const all = sizes.read(db) ?? {};
      sizes.write(db, { ...all, [this.#name]: (all[this.#name] ?? 0) + this.#unrecorded });
      this.#unrecorded = 0;
    }
    return this.#places++;
  }

  get(place: number): unknown {
    return this.#use().get(toStorageKey(this.#name, place));
  }

  close(): void {
    if (findTempBlob(this.#actor, this.#name) !== this) return;
    open.get(this.#actor)?.delete(this.#name);
    sweep(this.#actor, this.#name);
    this.#actor.agenda.cancel(stagingLane(this.#name));
  }

  #use(): DurableObjectStorage["kv"] {
    if (findTempBlob(this.#actor, this.#name) !== this)
      throw new UserError("expired", "The transfer was broken off. Start it again.");
    this.#usedAt = Date.now();
    return this.#actor.db.$client.kv;
  }
}

/** Keeps an upload in storage while `use` runs: a zip is read from its end, and may be larger than memory. */
export async function withStaged<Result>(
  actor: Actor,
  upload: AsyncIterable<Uint8Array>,
  use: (file: SeekableFile, blob: TempBlob) => Promise<Result>,
): Promise<Result> {
  if (findTempBlob(actor, UPLOAD))
    throw new UserError("conflict", "Another file is being imported. Send this one after it.");
  const blob = new TempBlob(actor, UPLOAD);
  try {
    return await use(stagedFile(blob, await stage(actor, blob, upload)), blob);
  } finally {
    blob.close();
  }
}

async function stage({ db }: Actor, blob: TempBlob, upload: AsyncIterable<Uint8Array>): Promise<number> {
  const part = new Uint8Array(PART_BYTES);
  let size = 0;
  for await (let chunk of upload) {
    while (chunk.length > 0) {
      const piece = chunk.subarray(0, PART_BYTES - (size % PART_BYTES));
      part.set(piece, size % PART_BYTES);
      chunk = chunk.subarray(piece.length);
      size += piece.length;
      if (size % PART_BYTES > 0) continue;
      blob.put(part);
      await db.$client.sync();
    }
  }
  blob.put(part.slice(0, size % PART_BYTES));
  return size;
}

function stagedFile(blob: TempBlob, size: number): SeekableFile {
  let held: { index: number; bytes: Uint8Array } | undefined;
  return {
    size,
    async read(offset, length) {
      const bytes = new Uint8Array(Math.max(0, Math.min(length, size - offset)));
      for (let filled = 0; filled < bytes.length; ) {
        const index = Math.floor((offset + filled) / PART_BYTES);
        if (held?.index !== index) held = { index, bytes: blob.get(index) as Uint8Array };
        const start = (offset + filled) % PART_BYTES;
        const piece = held.bytes.subarray(start, start + bytes.length - filled);
        bytes.set(piece, filled);
        filled += piece.length;
      }
      return bytes;
    },
  };
}

function sweep({ db }: Actor, name: string): void {
  let place = 0;
  while (db.$client.kv.delete(toStorageKey(name, place))) place += 1;
  const { [name]: size, ...others } = sizes.read(db) ?? {};
  if (size !== undefined) sizes.write(db, others);
}

function toStorageKey(name: string, place: number): string {
  return `${stagingLane(name)}/${place}`;
}

function stagingLane(name: string): string {
  return `staging/${name}`;
}
