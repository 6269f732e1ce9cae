import { z } from "zod";
import { hash } from "../platform/index.ts";
import type { Matrix } from "./settings.ts";
import { isOurs } from "./users.ts";

interface Base {
  id: string;
  sender: string;
  at: number;
}

export interface MemberEvent extends Base {
  kind: "member";
  user: string;
  membership: string;
  /** This field and those below are set only for an invitation. */
  reason?: string | undefined;
  encrypted: boolean;
  predecessor?: string | undefined;
}

/** Something said or done in the timeline. It may be encrypted, so only an Actor can tell what. */
export interface MessageEvent extends Base {
  kind: "message";
  type: string;
  content: Record<string, unknown>;
}

/** A Matrix event, cut down to what Dormouse acts on. */
export type RoomEvent =
  | MemberEvent
  | MessageEvent
  | (Base & { kind: "upgrade"; successor: string })
  | (Base & { kind: "setting"; change: { encrypted: true } | { worldReadable: boolean } });

/** A malformed event. Only the fault is stored, since the homeserver keeps the content. */
export interface Unreadable {
  kind: "unreadable";
  id: string;
  fault: string;
}

export type IncomingEvent = RoomEvent | Unreadable;

/** Far deeper content would overflow the stack wherever it is copied. */
const MAX_DEPTH = 50;
/** An event of 64 KB can hold 20,000 objects, and a transaction 100 events, each of which is copied to its Room. */
const MAX_VALUES = 5000;

export const MatrixId = z.string().min(1).max(255);
export const WithRoomId = z.object({ room_id: MatrixId });

const Envelope = z.object({
  event_id: MatrixId,
  type: z.string(),
  sender: MatrixId,
  origin_server_ts: z.number(),
  state_key: z.string().optional(),
  redacts: MatrixId.optional(),
  content: z
    .record(z.string(), z.unknown())
    .refine(
      (content) => valuesIn(content, MAX_DEPTH) <= MAX_VALUES,
      "is nested too deeply, or has too many values",
    ),
});
const Preview = z.array(z.object({ type: z.string(), content: z.unknown() })).catch([]);
const Member = z.object({
  state_key: MatrixId,
  content: z.object({ membership: MatrixId, reason: z.string().max(1000).optional().catch(undefined) }),
  unsigned: z.object({ invite_room_state: Preview }).catch({ invite_room_state: [] }),
});
const Created = z.object({ predecessor: WithRoomId });

/** Marks a draft's edit, which a later edit will replace. It is in the relation, which is never encrypted. */
export const INTERIM = "dormouse.interim";
const ForShow = z.object({
  "m.relates_to": z.union([
    z.object({ [INTERIM]: z.literal(true) }),
    z.object({ rel_type: z.literal("m.annotation") }),
  ]),
});

const TIMELINE_TYPES = ["m.room.message", "m.room.encrypted", "m.sticker", "m.reaction", "m.room.redaction"];

/** Undefined for events that need no action: most state, and our own users' draft edits and reactions. */
export function readEvent(matrix: Matrix, raw: unknown): IncomingEvent | undefined {
  try {
    const { event_id, sender, origin_server_ts, type, state_key, redacts, content } = Envelope.parse(raw);
    const base = { id: event_id, sender, at: origin_server_ts };
    if (type === "m.room.member") return readMember(base, Member.parse(raw));
    if (type === "m.room.tombstone" && state_key === "") {
      const successor = MatrixId.startsWith("!").safeParse(content.replacement_room).data;
      return successor ? { kind: "upgrade", ...base, successor } : undefined;
    }
    if (type === "m.room.encryption" && state_key === "")
      return { kind: "setting", ...base, change: { encrypted: true } };
    if (type === "m.room.history_visibility" && state_key === "") {
      const worldReadable = content.history_visibility === "world_readable";
      return { kind: "setting", ...base, change: { worldReadable } };
    }
    if (state_key !== undefined || !TIMELINE_TYPES.includes(type)) return undefined;
    if (isOurs(matrix, sender) && ForShow.safeParse(content).success) return undefined;
    // Before room version 11, a redaction names its target outside the content.
    return { kind: "message", ...base, type, content: redacts ? { redacts } : content };
  } catch (error) {
    if (error instanceof z.ZodError) return unreadable(raw, z.prettifyError(error));
    throw error;
  }
}

function readMember(base: Base, { state_key, content, unsigned }: z.infer<typeof Member>): MemberEvent {
  const previewOf = (type: string): unknown =>
    unsigned.invite_room_state.find((state) => state.type === type)?.content;
  return {
    ...base,
    kind: "member",
    user: state_key,
    membership: content.membership,
    reason: content.membership === "invite" ? content.reason : undefined,
    encrypted: previewOf("m.room.encryption") !== undefined,
    predecessor: Created.safeParse(previewOf("m.room.create")).data?.predecessor.room_id,
  };
}

/** Infinity if they go deeper than `depth`. */
function valuesIn(value: unknown, depth: number): number {
  if (typeof value !== "object" || value === null) return 1;
  if (depth === 0) return Number.POSITIVE_INFINITY;
  return Object.values(value).reduce<number>((sum, inner) => sum + valuesIn(inner, depth - 1), 1);
}

export function unreadable(raw: unknown, fault: string): Unreadable {
  const id = Envelope.pick({ event_id: true }).safeParse(raw).data?.event_id ?? hash("fault", fault);
  return { kind: "unreadable", id, fault: fault.slice(0, 1000) };
}
