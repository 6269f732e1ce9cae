// A memory as the API and the tools show it.

import { z } from "zod";
import type { Memory } from "../../../cortex/journal/projection.ts";
import { type MemoryForm, renderMemory } from "../../../cortex/memory/forms.ts";
import {
  AUTHORS,
  Claim,
  MemoryData,
  MemoryHead,
  type MemoryVersion,
  SearchTerms,
} from "../../../cortex/memory/memory-types.ts";
import { salience } from "../../../cortex/memory/salience.ts";
import { currentWeights, readMemoryUsage, readSalienceFactors } from "../../../cortex/memory/usage.ts";
import { isCurrent } from "../../../cortex/memory/validity.ts";
import { findMessage } from "../../../cortex/messages/messages.ts";
import { quoteLine } from "../../../cortex/recall/lines.ts";
import { canRead, type MemoryView, OWNER_VIEW } from "../../../cortex/scope.ts";
import { clipToTokens } from "../../../cortex/tokens.ts";
import type { Database } from "../../../platform/db/database.ts";
import { readConversation } from "../../conversations/conversations.ts";
import { Timestamp, timestamp } from "../../http/endpoint.ts";

export const Source = z.object({
  author: z.enum(AUTHORS),
  at: Timestamp,
  message: z
    .object({ id: z.string(), channel: z.string(), conversation: z.string(), quote: z.string() })
    .optional()
    .describe("What the user said that led to it"),
});

const VersionFields = z.object({
  ...Claim.shape,
  version: z.int(),
  uri: z.string().describe("Names this version for good"),
  text: z.string(),
  terms: z.array(z.string()).describe(SearchTerms.description ?? ""),
  source: Source,
  untrusted: z.boolean().describe("Written after reading text from outside, so never pinned"),
});
/** Not strict, or in the OpenAPI document each type would forbid the fields that are shown beside its own. */
const ShownData = z.union(MemoryData.options.map(({ shape }) => z.object(shape))) as z.ZodType<MemoryData>;

export const ShownVersion = z.intersection(ShownData, VersionFields).meta({ id: "MemoryVersion" });

const MemoryFields = z.object({
  ...MemoryHead.shape,
  scope: z.string(),
  id: z.string(),
  current: z.boolean().describe("False if tombstoned, superseded or outside its validity"),
  salience: z.number(),
  accesses: z.int(),
  citations: z.int(),
});
export const ShownMemory = z.intersection(ShownVersion, MemoryFields).meta({ id: "Memory" });

export function showVersion(
  db: Database,
  id: string,
  version: MemoryVersion,
  form: MemoryForm = "full",
): z.infer<typeof ShownVersion> {
  const { data, number, confidence, validFrom, validUntil, terms = [] } = version;
  return {
    ...data,
    version: number,
    uri: `dormouse://memory/${id}@${number}`,
    text: renderMemory(version, form),
    confidence,
    validFrom,
    validUntil,
    terms,
    source: readVersionSource(db, OWNER_VIEW, version),
    untrusted: version.untrusted === true,
  };
}

/** For the owner only, since it quotes its source from any scope. */
export function showMemory(db: Database, memory: Memory, form?: MemoryForm): z.infer<typeof ShownMemory> {
  const { id, version, head } = memory;
  const { accesses, citations } = readMemoryUsage(db, id);
  return {
    id,
    ...showVersion(db, id, version, form),
    ...head,
    current: isCurrent(db, memory, Date.now()),
    salience: salience(readSalienceFactors(db, memory), currentWeights(db)),
    accesses,
    citations,
  };
}

/** A memory can have been moved to a wider scope than the message it came from, which then stays hidden. */
export function readVersionSource(
  db: Database,
  view: MemoryView,
  { author, at, source }: MemoryVersion,
): z.infer<typeof Source> {
  const message = source === undefined ? undefined : findMessage(db, source);
  if (!message?.text || !canRead(view, message.scope)) return { author, at: timestamp(at) };
  const { channel, name } = readConversation(db, message.conversation);
  const quote = clipToTokens(message.text, 60);
  return { author, at: timestamp(at), message: { id: message.id, channel, conversation: name, quote } };
}

export function sourceInWords({ author, at, message }: z.infer<typeof Source>): string {
  const how = {
    user: "entered by the user",
    agent: "stored by you",
    "write-back": "drawn from the chat",
    consolidation: "a summary of older memories",
  }[author];
  return `${how} on ${at.slice(0, 10)}${message ? `, when the user said ${quoteLine(message.quote)}` : ""}`;
}
