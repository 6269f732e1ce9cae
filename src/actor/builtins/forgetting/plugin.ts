import { z } from "zod";
import { requireMemory } from "../../../cortex/access.ts";
import type { EraseTarget } from "../../../cortex/erase/erase-set.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import { kv } from "../../../platform/db/kv.ts";
import { hash } from "../../../platform/hash.ts";
import { planErasure, searchAccount } from "../../erasure/erase.ts";
import { scrubNow } from "../../erasure/scrubbing.ts";
import { endpoint } from "../../http/endpoint.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { ErasedItem } from "../../interfaces/eraser.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { forgetCommand } from "./command.ts";
import { previewForgetting, unsearchedFiles, withInside } from "./preview.ts";
import { memoryForget, Subject, toTarget } from "./tool.ts";

const Request = z.strictObject({
  ...Subject.shape,
  within: z.boolean().optional().describe("Matches the phrase inside other words too"),
  preview: z.boolean().optional().describe("Only shows what would go"),
});

const Items = z.array(z.object({ kind: z.string(), id: z.string(), text: z.string() }));

const Result = z.object({
  erased: z.int().describe("How many things were erased, or in a preview would be"),
  preview: z.boolean(),
  items: Items.describe("In a preview, everything that would go"),
  inside: z
    .object({ count: z.int(), items: Items })
    .optional()
    .describe("In a preview: what has the phrase inside other words, and goes only with `within`"),
  kept: z
    .array(z.string())
    .optional()
    .describe("Documents that still hold the phrase. One is replaced only after a preview has named it"),
  unsearched: z.array(z.string()).optional().describe("Files that have no text to look into"),
});
type Result = z.infer<typeof Result>;

/** The documents that the last preview named. Each is a hash with the request, too short to tell its phrase from. */
const namedDocuments = kv<string[]>("named-documents");

export const forgetting: Plugin = {
  name: "forgetting",
  priority: 3,
  tools: [memoryForget],
  commands: [forgetCommand],
  http: {
    endpoints: [
      endpoint({
        method: "post",
        path: "/api/forget",
        summary: "Erase by phrase or by id, from every table and index",
        body: Request,
        response: Result,
        run: (actor, { body }) => (body.preview ? preview : forget)(actor, toTarget(body), body.within),
      }),
      endpoint({
        method: "delete",
        path: "/api/memories/{id}",
        summary: "Erase a memory, with what it superseded and the messages it came from",
        scope: "memory",
        params: z.object({ id: z.string() }),
        response: Result,
        run: (actor, { params }) => forget(actor, { id: requireMemory(actor.db, OWNER_VIEW, params.id).id }),
      }),
    ],
  },
};

async function preview(actor: Actor, target: EraseTarget, within = false): Promise<Result> {
  const found = previewForgetting(actor, [target], await searchAccount(actor, [target]));
  const [items, inside] = within ? [withInside(found), []] : [found.items, found.inside];
  const named = [...items, ...inside]
    .filter(({ replaced }) => replaced)
    .map((item) => hashNamedItem(target, item));
  if (named.length > 0) namedDocuments.write(actor.db, named);
  return {
    erased: items.length,
    preview: true,
    items: listed(items),
    ...(inside.length > 0 && { inside: { count: inside.length, items: listed(inside) } }),
    ...unsearched(actor, target),
  };
}

async function forget(actor: Actor, target: EraseTarget, within = false): Promise<Result> {
  const shortlist = await searchAccount(actor, [target]);
  const { items, erase } = planErasure(actor, [target], { shortlist, within });
  const named = namedDocuments.read(actor.db);
  const kept = items.filter((item) => item.replaced && !named?.includes(hashNamedItem(target, item)));
  erase(kept);
  if (named && items.some(({ replaced }) => replaced) && kept.length === 0) namedDocuments.clear(actor.db);
  if ("phrase" in target) await scrubNow(actor);
  return {
    erased: items.length - kept.length,
    preview: false,
    items: [],
    ...(kept.length > 0 && { kept: kept.map(({ id }) => id) }),
    ...unsearched(actor, target),
  };
}

function listed(items: readonly ErasedItem[]): Result["items"] {
  return items.map(({ kind, id, text }) => ({ kind, id, text }));
}

function unsearched(actor: Actor, target: EraseTarget): Pick<Result, "unsearched"> {
  const paths = unsearchedFiles(actor, [target]);
  return paths.length > 0 ? { unsearched: paths } : {};
}

function hashNamedItem(target: EraseTarget, { id }: ErasedItem): string {
  return hash("named", JSON.stringify(target), id).slice(0, 4);
}
