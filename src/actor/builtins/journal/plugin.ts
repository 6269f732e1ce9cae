import { z } from "zod";
import { recordsAfter } from "../../../cortex/journal/entries.ts";
import { requireNotRebuilding } from "../../../cortex/journal/projection.ts";
import type { Manifest, Proof } from "../../../cortex/journal/proofs.ts";
import { rebuildSlice } from "../../../cortex/journal/rebuild.ts";
import {
  buildProof,
  currentManifest,
  listSnapshots,
  type Snapshot,
  takeSnapshot,
} from "../../../cortex/journal/roots.ts";
import { type JournalDiagnostic, verifyJournal } from "../../../cortex/journal/verify.ts";
import { ENTRY_KINDS } from "../../../cortex/tables.ts";
import { UserError } from "../../../platform/errors.ts";
import type { Job } from "../../../platform/scheduler/agenda.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Plugin } from "../../interfaces/plugin.ts";

const REBUILD = { lane: "rebuild", job: "rebuild", ref: "" };
const MAX_CLAIMS = 100;

const ManifestBody = z
  .object({
    root: z.string(),
    entries: z.int(),
    journal: z.string(),
    memories: z.string(),
    edges: z.string(),
  })
  .meta({ id: "Manifest" });
const SnapshotBody = ManifestBody.extend({ at: Timestamp });
const Name = z.string().max(100);

/** On the agenda, so that it goes on after a crash, and in slices, so that other work runs in between. */
const rebuildJob: Job<Actor> = {
  name: REBUILD.job,
  async run({ db, progress }) {
    const report = (detail: Manifest | JournalDiagnostic): boolean =>
      progress.dispatchEvent(new CustomEvent(REBUILD.job, { detail }));
    try {
      let state = rebuildSlice(db);
      for (; state === "more"; state = rebuildSlice(db)) await scheduler.wait(0);
      report(state === "done" ? currentManifest(db) : { reason: `${state.reason} Nothing was rebuilt.` });
    } catch (error) {
      report({ reason: "The rebuild met a fault, which is in the operator's log. It will be tried again." });
      throw error;
    }
  },
};

const endpoints = [
  endpoint({
    method: "get",
    path: "/api/journal/root",
    summary: "Read the root, which commits to every change and to the present state of memory",
    scope: "memory:read",
    response: ManifestBody,
    run: ({ db }) => currentManifest(db),
  }),
  endpoint({
    method: "get",
    path: "/api/journal/entries",
    summary: "Read the journal, oldest first",
    scope: "memory:read",
    query: z.object({
      after: z.coerce.number().int().min(0).default(0),
      limit: z.coerce.number().int().min(1).max(200).default(100),
    }),
    response: z.object({
      entries: z.array(
        z.object({
          seq: z.int(),
          kind: z.enum(ENTRY_KINDS),
          subject: z.string(),
          at: Timestamp,
          commitment: z.string(),
          payload: z.object({ salt: z.string(), body: z.string() }).nullable().describe("Null once erased"),
        }),
      ),
    }),
    run: ({ db }, { query }) => ({
      entries: recordsAfter(db, query.after)
        .take(query.limit)
        .map(({ entry: { peak: _, at, ...entry }, payload }) => ({ ...entry, at: timestamp(at), payload }))
        .toArray(),
    }),
  }),
  endpoint({
    method: "post",
    path: "/api/journal/verify",
    summary: "Check every entry against its content, and memory against the entries",
    scope: "memory",
    response: z.object({ ok: z.boolean(), entry: z.int().optional(), reason: z.string().optional() }),
    run({ db }) {
      requireNotRebuilding(db);
      const fault = verifyJournal(db);
      return { ok: !fault, ...fault };
    },
  }),
  endpoint({
    method: "post",
    path: "/api/journal/rebuild",
    summary: "Drop all that derives from the journal, and replay it",
    scope: "memory",
    response: ManifestBody,
    async run({ agenda, progress }) {
      agenda.ensure(REBUILD, Date.now());
      const event = await new Promise<Event>((resolve) =>
        progress.addEventListener(REBUILD.job, resolve, { once: true }),
      );
      const result = (event as CustomEvent<Manifest | JournalDiagnostic>).detail;
      if ("reason" in result) throw new UserError("conflict", result.reason);
      return result;
    },
  }),
  endpoint({
    method: "post",
    path: "/api/journal/proofs",
    summary: "Prove that memories, edges and entries belong to the root, or that they do not",
    scope: "memory",
    body: z
      .strictObject({
        memories: z.array(Name).max(MAX_CLAIMS),
        edges: z.array(z.strictObject({ from: Name, type: Name, to: Name })).max(MAX_CLAIMS),
        entries: z.array(z.int().positive()).max(MAX_CLAIMS),
      })
      .partial(),
    response: z
      .object({ manifest: ManifestBody })
      .describe("And the rest of the proof: see docs/concepts/journal.md"),
    run: ({ db }, { body }): Proof => buildProof(db, body),
  }),
  endpoint({
    method: "post",
    path: "/api/journal/snapshots",
    summary: "Keep the present manifest, for later verification to check against",
    scope: "memory",
    status: 201,
    response: SnapshotBody,
    run: ({ db }) => showSnapshot(takeSnapshot(db)),
  }),
  endpoint({
    method: "get",
    path: "/api/journal/snapshots",
    summary: "List the manifests that were kept, newest first",
    scope: "memory:read",
    response: z.object({ snapshots: z.array(SnapshotBody) }),
    run: ({ db }) => ({ snapshots: listSnapshots(db).map(showSnapshot) }),
  }),
];

export const journal: Plugin = {
  name: "journal",
  jobs: [rebuildJob],
  http: { endpoints },
};

function showSnapshot({ manifest, at }: Snapshot): z.infer<typeof SnapshotBody> {
  return { ...manifest, at: timestamp(at) };
}
