import type { ConversationAddress } from "../conversations/conversations.ts";
import type { Run } from "../runs/runs.ts";
import type { Actor } from "./actor.ts";
import type { Match } from "./eraser.ts";
import type { TurnContext, TurnExtras } from "./tool.ts";
import type { UsageReport } from "./usage.ts";

export interface RoomChange {
  channel: string;
  room: string;
  /** The thread whose messages or summary changed, which any message can come to begin. Absent if the members did. */
  thread?: string;
}

export type RoomName = Pick<ConversationAddress, "channel" | "room">;

export interface RoomMove {
  from: RoomName;
  to: RoomName;
}

/** Something that one deployment has and another lacks. Shared rooms are told too, so it holds nothing of the user's. */
export interface Feature {
  /** A word or two, since every request has it. */
  name: string;
  on: boolean;
  /** Where people reach it, such as a bot's name. */
  address?: string | undefined;
  /** The user guides that it matters to. */
  guides: readonly string[];
  /** A sentence for whoever reads one of those: how to begin if it is on, or what is missing without it. */
  note: string;
}

type TurnHook = (context: TurnContext) => TurnExtras | undefined | Promise<TurnExtras | undefined>;

/** What `actor.emit` tells or asks every plugin. All but the asynchronous ones must be quick. */
export interface ActorEvents {
  /** Before the first request that an open account serves after it wakes. */
  wake(actor: Actor): void;
  /** Something was said or stored, so there may be background work to put on the agenda. */
  maintenance(actor: Actor): void;
  /** With each insert, update or delete. It must make no query. */
  write(actor: Actor, table: string): void;
  /** In the transaction that writes or deletes a file of the workspace. */
  filesChanged(actor: Actor): void;
  /** In the transaction that changes the configuration, for what depends on several of its keys. */
  configChanged(actor: Actor): void;
  /** In the transaction that records a change to what a room or one of its threads shows. */
  roomChanged(actor: Actor, change: RoomChange): void;
  /** In the transaction that gives a room a new id. */
  roomMoved(actor: Actor, move: RoomMove): void;
  /** In the transaction that posts a model's reply. */
  replied(actor: Actor, run: Run): void;
  /** In the transaction that accepts a voice message. It must lead to `setTranscript`, or to the run's end. */
  voiceReceived(actor: Actor, run: Pick<Run, "id" | "conversation">): void;
  /** A voice message was deleted, and its chat still shows the note with its words. */
  voiceDeleted(actor: Actor, run: Run): void;
  /** Whether the operator has set up listening or speaking. */
  supportsVoice(actor: Actor): boolean;
  /** What is wrong in this account, as lines of Markdown for /diagnose. It asks no outside service. */
  diagnose(actor: Actor): string[];
  /** What the operator has to switch on. Every turn asks, and must get the same answer as the last. */
  features(actor: Actor): Feature[] | Promise<Feature[]>;
  /** What the plugin holds of a room besides its conversations, for when the owner clears it. It must change nothing. */
  findRoomData(actor: Actor, room: RoomName): Iterable<Match>;
  /** The password was reset. Ends the plugin's ways in, pauses what an intruder could have left running, and says which. */
  revokeAccess(actor: Actor): string[];
  /** Takes what this account has spent on a day, and answers with the tokens of all accounts. */
  reportUsage(actor: Actor, report: UsageReport): Promise<number>;
  /** Once after a restore, before any request or job. Ends the credentials that the backup brought back. */
  restored(actor: Actor): void;
}

export interface Events extends ActorEvents {
  /** Brings tools and instructions that depend on the user or the turn. It runs before each turn's first token. */
  prepareTurn: TurnHook;
  /** In place of `prepareTurn`, for an isolated turn. It must bring nothing of the user's. */
  prepareIsolatedTurn: TurnHook;
}

export type EventArguments<Name extends keyof ActorEvents> =
  Parameters<ActorEvents[Name]> extends [Actor, ...infer Rest] ? Rest : never;

export async function fetchFeatures(actor: Actor): Promise<Feature[]> {
  return (await Promise.all(actor.emit("features"))).flat();
}
