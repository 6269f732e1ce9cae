import { z } from "zod";
import { requireMemory } from "../../../cortex/access.ts";
import { attestError, findAttestation } from "../../../cortex/memory/attest.ts";
import { findDuplicate } from "../../../cortex/memory/duplicates.ts";
import { removeEdge } from "../../../cortex/memory/graph.ts";
import {
  amendMemory,
  createMemory,
  linkMemories,
  reviseMemory,
  supersede,
} from "../../../cortex/memory/memories.ts";
import {
  Claim,
  MAIN_FIELD,
  MemoryData,
  type MemoryDraft,
  MemoryHead,
  MemoryType,
} from "../../../cortex/memory/memory-types.ts";
import { sentencesIn, significantWords } from "../../../cortex/memory/restatement.ts";
import { messagesBefore } from "../../../cortex/messages/messages.ts";
import { canChange } from "../../../cortex/scope.ts";
import { EDGE_TYPES } from "../../../cortex/tables.ts";
import { findCallApproval } from "../../approvals/approvals.ts";
import { trackChange, trackCreation } from "../../approvals/track-change.ts";
import { getDelegator } from "../../audience/parent-turns.ts";
import { listShares } from "../../conversations/shares.ts";
import { type ToolContext, tool } from "../../interfaces/tool.ts";
import { readQuestions } from "../../runs/batching.ts";
import { ownWords } from "../../runs/own-words.ts";
import { linkRef, undoableLink, undoableMemory } from "./undo.ts";

const RULE_IMPORTANCE = 9;
const MAX_QUOTED_LENGTH = 500;
const DEFAULT_FIELDS: Record<string, object> = {
  preference: { topic: "general" },
  capability: { subject: "The user" },
};
const Statement = z.string().trim().min(1).max(4000);
/** Some providers refuse an object with no properties. Otherwise it is left open so that the tools stay short to describe. What is wrong with them goes back to the model. */
const Details = z.looseObject({ importance: z.number().optional() }).optional();
const Extras = z.object({
  ...Claim.shape,
  ...MemoryHead.pick({ importance: true, tags: true, frames: true }).partial().shape,
});

export const remember = tool({
  name: "remember",
  description: "Store one fact for later chats. A rule is a constraint.",
  simple: {
    description: "Store a fact, when the user asks you to remember it.",
    parameters: { statement: "string" },
  },
  parameters: z.object({
    statement: Statement.describe("For an identity, the name"),
    type: MemoryType.optional(),
    details: Details.describe(
      "Also tags, validUntil, topic, status, when, or a rule's strength: soft, firm, hard",
    ),
  }),
  effect: "write",
  forTeams: true,
  visible: () => true,
  shared: true,
  run(context, { statement, type = "fact", details }) {
    const { db } = context.actor;
    const { view } = context;
    const given = { ...details, [MAIN_FIELD[type]]: statement };
    const { draft, head } = readDetails(context, { type, ...DEFAULT_FIELDS[type] }, given);
    const quotation = draft.untrusted && inUsersWords(context, statement);
    const stored = quotation || draft;
    const known = findDuplicate(db, view, stored);
    if (known && (stored.untrusted || !known.version.untrusted)) return `Already remembered as ${known.id}.`;
    const importance = head.importance ?? (type === "constraint" ? RULE_IMPORTANCE : undefined);
    const id = trackCreation(context, undoableMemory, () =>
      createMemory(db, view, stored, quotation ? { importance } : { ...head, importance }),
    );
    if (known && canChange(view, known.scope)) supersede(db, view, id, known.id);
    return stored.untrusted
      ? `Remembered as ${id}. As you have read outside text, it will be in every chat only if the user's own message says the same.`
      : `Remembered as ${id}.`;
  },
});

export const memoryEdit = tool({
  name: "memory_edit",
  description: "Correct, pin or retire a memory. Keep whatever in it still holds.",
  parameters: z.object({
    id: z.string(),
    statement: Statement.optional(),
    details: Details,
    pinned: z.boolean().optional(),
    retired: z.boolean().optional(),
  }),
  effect: "write",
  forTeams: true,
  visible: () => true,
  shared: true,
  // A new wording ends a share, but new tags and frames do not.
  exposureReason: ({ actor }, { id, details = {} }) =>
    ("tags" in details || "frames" in details) && listShares(actor.db).some(({ ref }) => ref === id)
      ? "This memory is shared with a room, so everyone there could read what I add to it."
      : undefined,
  approvalReason: (context, { id, pinned, details = {} }) =>
    context.tainted() && (pinned || "tags" in details || "frames" in details)
      ? "I have read text from outside, and this changes when a memory is shown."
      : reasonToGuard(context, id),
  run(context, { id, statement, details, pinned, retired }) {
    const { db } = context.actor;
    const { version, head: before } = requireMemory(db, context.view, id, "change");
    const { data, validFrom, validUntil } = version;
    // A fact's parts describe its old statement.
    const kept = statement && data.type === "fact" ? { type: data.type } : data;
    const given = { ...details, ...(statement && { [MAIN_FIELD[data.type]]: statement }) };
    const { draft, head } = readDetails(context, { ...kept, validFrom, validUntil }, given);
    const revised = Object.keys(given).some((field) => !(field in MemoryHead.shape));
    const changes = { ...head, pinned, tombstoned: retired };
    const amended = Object.values(changes).some((value) => value !== undefined);
    if (!revised && !amended) throw new Error("say what to change.");
    // A version from outside text would take the memory out of the profile, with all that still holds of it.
    if (revised && draft.untrusted && !version.untrusted && !findCallApproval(context)) {
      const aside = trackCreation(context, undoableMemory, () =>
        createMemory(db, context.view, draft, { scope: before.scope }),
      );
      return `As you have read outside text, your wording is kept apart as ${aside}. ${id} is corrected in a moment, as far as the user's own message says so.`;
    }
    trackChange(context, undoableMemory, id, () => {
      if (revised)
        reviseMemory(db, context.view, id, version.untrusted ? draft : { ...draft, untrusted: undefined });
      if (amended) amendMemory(db, context.view, id, changes);
    });
    if (statement && (!context.tainted() || findCallApproval(context))) blameLastAnswer(context, id);
    return `Changed ${id}.`;
  },
});

export const memoryLink = tool({
  name: "memory_link",
  description: "Link one memory to another, or remove the link.",
  onDemand: true,
  parameters: z.object({
    from: z.string(),
    type: z.enum(EDGE_TYPES),
    to: z.string(),
    remove: z.boolean().optional(),
  }),
  effect: "write",
  forTeams: true,
  visible: () => true,
  shared: true,
  approvalReason: (context, { to }) => reasonToGuard(context, to),
  run(context, { remove, ...edge }) {
    const { actor, view } = context;
    // Outside the transaction, so that a denied access stays in the journal.
    for (const id of [edge.from, edge.to]) requireMemory(actor.db, view, id, "change");
    trackChange(context, undoableLink, linkRef(edge), () =>
      (remove ? removeEdge : linkMemories)(actor.db, view, edge),
    );
    return remove ? "Unlinked." : "Linked.";
  },
});

/** Sorts a model's flat details into a version and a head. */
function readDetails(
  context: ToolContext,
  base: object,
  given: object,
): { draft: MemoryDraft; head: Partial<MemoryHead> } {
  const fields = Object.entries({ ...base, ...given, type: Reflect.get(base, "type") });
  const extras = Extras.safeParse(Object.fromEntries(fields));
  const data = MemoryData.safeParse(Object.fromEntries(fields.filter(([field]) => !(field in Extras.shape))));
  if (!data.success) throw new Error(`wrong details.\n${z.prettifyError(data.error)}`);
  if (!extras.success) throw new Error(`wrong details.\n${z.prettifyError(extras.error)}`);
  const { importance, tags, frames, ...claim } = extras.data;
  return {
    draft: {
      ...claim,
      data: data.data,
      author: "agent",
      source: getDelegator(context).question,
      untrusted: context.tainted() || undefined,
    },
    head: { importance, tags, frames },
  };
}

/**
 * In a turn that has read outside text, the model's words are not trusted. The user's still are. This returns the
 * sentence of the user's message that a statement repeats, as a trusted draft. It is the whole sentence and a
 * plain fact, since a steered model could drop a "never" or file a request as a rule. Write-back files it properly.
 */
function inUsersWords({ actor: { db }, run }: ToolContext, statement: string): MemoryDraft | undefined {
  const words = significantWords(statement);
  const sentences = readQuestions(db, run).flatMap((message) => {
    const said = ownWords(message, run);
    return [...sentencesIn(said), said].map((text) => ({ text: text.trim(), source: message.seq }));
  });
  const found = sentences.find(
    ({ text }) =>
      text.length <= MAX_QUOTED_LENGTH && words.size > 0 && words.isSubsetOf(significantWords(text)),
  );
  return found && { data: { type: "fact", statement: found.text }, author: "agent", source: found.source };
}

/** Correcting a memory that the last answer drew on shows that the answer was wrong. */
function blameLastAnswer({ actor: { db }, view, run }: ToolContext, id: string): void {
  const page = { conversation: run.conversation, before: run.question, limit: 1 };
  const [last] = messagesBefore(db, view, page).lines;
  if (last?.run && findAttestation(db, last.run)?.cited.includes(id)) attestError(db, last.run);
}

/** Text from outside must not be able to lift a rule, or to unseat what the user has pinned. */
function reasonToGuard({ actor, view, tainted }: ToolContext, id: string): string | undefined {
  const { tier } = requireMemory(actor.db, view, id);
  return tainted() && tier !== null && tier !== "outcome"
    ? "I have read text from outside, and this changes a pinned memory."
    : undefined;
}
