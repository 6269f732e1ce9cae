import type { z } from "zod";
import type { Outcome } from "../agent/loop.ts";
import type { Model } from "../agent/model.ts";
import type { Tool } from "../agent/tool.ts";
import type { Step } from "../agent/transcript.ts";
import type { Offer } from "../cortex/attest.ts";
import type { Message } from "../cortex/messages.ts";
import type { View } from "../cortex/scope.ts";
import type { Actor } from "./actor.ts";
import type { Job } from "./agenda.ts";
import type { AgentConfig } from "./agents.ts";
import type { Bookkeeper } from "./ceiling.ts";
import type { Undoable } from "./changes/track.ts";
import type { Channel } from "./channel.ts";
import type { Command } from "./command.ts";
import type { Section } from "./config.ts";
import type { Conversation } from "./conversations.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Feature } from "./feature.ts";
import type { Forgetter, Trace } from "./forget.ts";
import type { Holding } from "./holding.ts";
import type { Linker, Mover } from "./linking/mover.ts";
import type { RoomMove, RoomName } from "./moved-room.ts";
import type { Operation } from "./operation.ts";
import type { StartedRun } from "./runs.ts";
import type { Settings } from "./settings.ts";
import type { SocketRoute } from "./sockets.ts";
import type { Speech } from "./speech.ts";
import type { Trigger } from "./unattended/trigger.ts";
import type { WorkerRoute } from "./worker-route.ts";

/** All that a module outside the kernel can add to the Actor. */
export interface Plugin {
  /** In a small window only the first tools are described, and the model searches for the rest. */
  tools?: readonly ActorTool[];
  /** Tools and instructions that depend on the user or the turn. It runs before each turn's first token. */
  equip?: Outfitter;
  /** In place of `equip`, for an isolated turn. It must bring nothing of the user's. */
  equipIsolated?: Outfitter;
  commands?: readonly Command[];
  triggers?: readonly Trigger[];
  channels?: readonly Channel[];
  jobs?: readonly Job<Actor>[];
  operations?: readonly Operation[];
  endpoints?: readonly Endpoint[];
  sockets?: readonly SocketRoute[];
  routes?: readonly WorkerRoute[];
  /** Its keys in the user's configuration. */
  sections?: readonly Section[];
  /** One for each table of the plugin's that holds anyone's words. */
  forgetters?: readonly Forgetter[];
  /** The kinds of thing that its tools change through `trackChange`. */
  undoables?: readonly Undoable[];
  /** What becomes of its tables when an account is exported, imported or deleted. */
  holding?: Holding;
  /** For a channel whose people can link to a web account. */
  linker?: Linker;
  /** What of the plugin's follows a person when they link. */
  movers?: readonly Mover[];
  /** Called when something was said or stored, to put background work on the agenda. It must be quick. */
  upkeep?(actor: Actor): void;
  /** Called before the first request that an open account serves after it wakes. It must be quick. */
  onWake?(actor: Actor): void;
  /** Called before each statement that writes a table. It must be quick, and make no query. */
  onWrite?(actor: Actor, table: string): void;
  /** Called in the transaction that writes or deletes a file of the workspace. It must be quick. */
  onFilesChanged?(actor: Actor): void;
  /** What is wrong in this account, as lines of Markdown for /diagnose. It asks no outside service. */
  diagnose?(actor: Actor): Iterable<string>;
  /** What of the plugin's the operator has to switch on. Every turn asks, and must get the same answer as the last. */
  features?(actor: Actor): Feature[] | Promise<Feature[]>;
  /** Called in the transaction that changes the configuration, for what depends on several of its keys. */
  onConfigChanged?(actor: Actor): void;
  /** Called in the transaction that records a change to what a room or one of its threads shows. It must be quick. */
  onRoomChanged?(actor: Actor, change: RoomChange): void;
  /** Called in the transaction that gives a room a new id. */
  onRoomMoved?(actor: Actor, move: RoomMove): void;
  /** What the plugin holds of a room besides its conversations, for when the owner clears it. It must change nothing. */
  findRoomData?(actor: Actor, room: RoomName): Iterable<Trace>;
  /**
   * Called when the password is reset. Ends the plugin's ways into the account, pauses what an intruder could have
   * left running, and says which, in Markdown.
   */
  revokeAccess?(actor: Actor): string[];
  /** Called once after a restore, before any request or job. Ends the credentials that the backup brought back. */
  onRestore?(actor: Actor): void;
  /** Checked by /healthz, which names those that are wrong. */
  settings?: readonly Settings<unknown>[];
  /** Outside services whose health the operator can ask for. */
  probes?: readonly Probe[];
  /** Adds up what all accounts spend. One plugin has it. */
  bookkeeper?: Bookkeeper;
  /** Transcribes voice messages and speaks replies. One plugin has it. */
  speech?: Speech;
}

export interface Probe {
  name: string;
  /** Says in a few words what answered, or nothing if the service is not set up. Throws what is wrong. */
  check(env: object, signal: AbortSignal): Promise<string | undefined>;
}

export interface RoomChange {
  channel: string;
  room: string;
  /** The thread whose messages or summary changed, which any message can come to begin. Absent if the members did. */
  thread?: string;
}

export type Outfitter = (context: TurnContext) => Equipment | undefined | Promise<Equipment | undefined>;

export interface Equipment {
  tools?: readonly ActorTool[];
  /** For the system prompt. They must be the same from turn to turn, or providers cannot cache the history. */
  instructions?: string;
  /** What is particular to this turn. It stands right before the question. */
  context?: string;
  /** Lines of the user's own words from other chats, which no memory holds yet. */
  lately?: string[];
  /** The instructions or the context hold text from outside, which taints the turn. */
  untrusted?: boolean;
  /** A call that the turn makes before its model is first asked. */
  opening?: { name: string; input: object } | undefined;
  /** Stands between the loop and its model, to hold the answers to what a client has asked for. */
  wrapModel?: ((model: Model) => Model) | undefined;
}

export interface TurnContext {
  actor: Actor;
  conversation: Conversation;
  run: StartedRun;
  agent: AgentConfig;
  view: View;
  /** Nobody but the owner will see what comes of it, so it may use the owner's files, secrets and servers. */
  private: boolean;
  /** The task or schedule that started it. Empty if a person's message did. */
  job: string;
  /** The size of the model's window. */
  windowTokens: number;
  /** Fires when the turn is stopped. */
  signal: AbortSignal;
}

export interface ToolContext extends TurnContext {
  tools: readonly ActorTool[];
  steps: readonly Step[];
  /** Whether text from outside is in the window. Whatever a tool stores must keep that mark. */
  tainted(): boolean;
  /** Whether someone who may not read the window could have dictated the present calls. */
  steered(): boolean;
  /** Whether the user gave exactly this address. */
  isChosen(url: string): boolean;
  /** Notes a memory that the model is shown, for the turn's attestation. */
  offer(offer: Offer): void;
}

export interface ActorTool<Input = unknown> extends Tool<ToolContext, Input> {
  /** Offers the tool in shared conversations too. It must then keep to `context.view`. */
  shared?: boolean;
  /** The turn that is equipped with it exists to call it, so no limit on an agent's tools removes it, and it replaces any other of its name. */
  essential?: boolean;
  /** Where a call sends its arguments. `name` is what a standing grant covers, such as an origin. */
  destination?(context: ToolContext, input: Input): { name: string; chosen: boolean };
  /** A reason to ask the owner that the general rules cannot know of. */
  insists?(context: ToolContext, input: Input): string | undefined;
  /**
   * For a `write` tool: the user will see whatever this call changes, because it goes through `trackChange` or is a
   * message to them, or it changes nothing. In a tainted turn any other call needs approval.
   */
  visible?(context: ToolContext, input: Input): boolean;
  /** Who else could read what this call puts there, as a reason to ask. From a private turn that needs approval, which only a scheduled task can be given for good. */
  publishes?(context: ToolContext, input: Input): string | undefined;
  /** What the model can do in place of a call that cannot be approved from where it is. */
  instead?: string;
  /** A destructive tool that itself asks before anything sweeping needs approval only in a tainted turn. */
  confirms?: boolean;
  /** No standing grant covers it, ever or in a tainted turn: the owner answers for each call that needs approval. */
  ungrantable?: true | "when-tainted";
  /** For a tool that can change under the user. Approvals and grants hold for one version only. */
  version?: string;
  /** What its server calls it. `name` may have been altered to suit the providers. */
  ownName?: string;
}

export interface Ended {
  conversation: Conversation;
  status: Outcome["status"];
  reply: Message;
}

export function tool<Input>(definition: ActorTool<Input> & { parameters: z.ZodType<Input> }): ActorTool {
  return definition;
}
