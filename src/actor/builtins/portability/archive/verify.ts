// Works out an export's root from its journal alone.
import { z } from "zod";
import {
  computeCommitment,
  hashSpan,
  rangeRoot,
  widthAt,
} from "../../../../cortex/journal/mountain-range.ts";
import {
  type Manifest,
  memoryLeaf,
  overallRoot,
  type TreeNamespace,
  treeKey,
} from "../../../../cortex/journal/proofs.ts";
import { buildTree, hashTree } from "../../../../cortex/journal/sparse-tree.ts";
import { UserError } from "../../../../platform/errors.ts";
import type { Archive, ArchiveLine } from "./open.ts";

const Entry = z.object({
  seq: z.int(),
  kind: z.string(),
  subject: z.string(),
  at: z.iso.datetime().transform(Date.parse),
  commitment: z.string(),
  peak: z.string(),
});
const Payload = z.object({ seq: z.int(), salt: z.string(), body: z.string() });

type Entry = z.infer<typeof Entry>;

/** `inspect` is shown each entry that is not erased, with its payload. */
export async function verifyArchiveJournal(
  archive: Archive,
  inspect?: (entry: Entry, body: string) => void,
): Promise<Manifest> {
  const peaks = [""];
  const memories = new Map<string, Record<"write" | "head", string>>();
  const edges = new Map<string, string>();
  for await (const { entry, body } of checkedEntries(archive, peaks)) {
    const { kind, subject, commitment } = entry;
    if (body === undefined) continue;
    inspect?.(entry, body);
    if (kind === "link") edges.set(subject, commitment);
    if (kind === "unlink") edges.delete(subject);
    if (kind === "write" || kind === "head") {
      const known = memories.get(subject) ?? { write: commitment, head: commitment };
      memories.set(subject, { ...known, [kind]: commitment });
    }
  }
  const entries = peaks.length - 1;
  const parts = {
    journal: rangeRoot(entries, (last) => peaks[last] ?? ""),
    memories: treeRoot(
      "memories",
      memories.entries().map(([id, { write, head }]) => [id, memoryLeaf(write, head)]),
    ),
    edges: treeRoot("edges", edges),
  };
  const manifest = { root: overallRoot(parts), entries, ...parts };
  requireSameRoot(archive, manifest);
  return manifest;
}

export function requireSameRoot(archive: Archive, { root, entries }: Manifest): void {
  const stated = archive.manifest.journal;
  if (root === stated.root) return;
  throw new UserError(
    "invalid",
    `The journal's ${entries} entries give the root ${root}, and the manifest states ${stated.entries} with ${stated.root}.`,
  );
}

/** An entry has its payload unless a later one erases its subject, and then it has none. */
async function* checkedEntries(
  archive: Archive,
  peaks: string[],
): AsyncGenerator<{ entry: Entry; body: string | undefined }> {
  const lastErasure = new Map<unknown, number>();
  for await (const { fields } of archive.lines("journal"))
    if (fields.kind === "erase") lastErasure.set(fields.subject, Number(fields.seq));

  const payloads = archive.lines("payloads");
  const nextPayload = async (): Promise<z.infer<typeof Payload> | undefined> => {
    const { done, value } = await payloads.next();
    return done ? undefined : parsed(Payload, value);
  };
  let payload = await nextPayload();
  for await (const line of archive.lines("journal")) {
    const entry = parsed(Entry, line);
    const seq = peaks.length;
    if (entry.seq !== seq) throw fault(seq, "is missing");
    if (hashSpan(entry, widthAt(seq), (earlier) => peaks[earlier] ?? "") !== entry.peak)
      throw fault(seq, "was altered");
    peaks.push(entry.peak);
    const erased = (lastErasure.get(entry.subject) ?? 0) > seq;
    const body = payload?.seq === seq ? payload.body : undefined;
    if (payload?.seq === seq) {
      if (erased) throw fault(seq, "was erased, but its payload is still there");
      if (computeCommitment(payload) !== entry.commitment) throw fault(seq, "has a payload that was altered");
      payload = await nextPayload();
    } else if (!erased) throw fault(seq, "has lost its payload, and no entry erased it");
    yield { entry, body };
  }
  if (payload) throw fault(payload.seq, "is missing");
}

function treeRoot(namespace: TreeNamespace, leaves: Iterable<[string, string]>): string {
  const keyed = Array.from(leaves, ([subject, value]) => ({ key: treeKey(namespace, subject), value }));
  return hashTree(buildTree(keyed));
}

function parsed<Value>(schema: z.ZodType<Value>, { where, fields }: ArchiveLine): Value {
  const { data, error } = schema.safeParse(fields);
  if (error) throw new UserError("invalid", `${where} has no valid "${String(error.issues[0]?.path[0])}".`);
  return data;
}

function fault(seq: number, reason: string): UserError {
  return new UserError("invalid", `The journal does not verify. Entry ${seq} ${reason}.`);
}
