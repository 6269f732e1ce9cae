import { DurableObject } from "cloudflare:workers";
import migrations from "../../migrations/actor/migrations.js";
import { type Database, openDatabase, wipeDatabase } from "../cortex/database.ts";
import { Refusal } from "../cortex/refusal.ts";
import { Agenda, performer } from "./agenda.ts";
import { agentsSection, teamsSection } from "./agents.ts";
import type { Bookkeeper } from "./ceiling.ts";
import type { Undoable } from "./changes/track.ts";
import type { Channel } from "./channel.ts";
import { refuseIfClosed, undoJob } from "./closure.ts";
import { type Command, commandJob } from "./command.ts";
import type { Section } from "./config.ts";
import { checkCaller } from "./credentials/check.ts";
import type { Caller } from "./credentials/credential.ts";
import { discardJob } from "./discard.ts";
import { collectFeatures, type Feature } from "./feature.ts";
import type { Forgetter, Trace } from "./forget.ts";
import { allowanceSection } from "./guests/allowance.ts";
import type { Holding } from "./holding.ts";
import type { AccountId } from "./identity.ts";
import type { Linker, Mover } from "./linking/mover.ts";
import { refuseIfPointer } from "./linking/pointer.ts";
import type { LiveTurn } from "./live-turn.ts";
import type { RoomMove, RoomName } from "./moved-room.ts";
import { modelsSection } from "./named-models.ts";
import { attempt, type Operation, type Performed } from "./operation.ts";
import { sendJob } from "./outbox.ts";
import { pauseExpiryJob } from "./pause.ts";
import type { ActorTool, Outfitter, Plugin, RoomChange } from "./plugin.ts";
import { adoptName } from "./profile.ts";
import { endRestoredAccess } from "./restore.ts";
import { roomsSection } from "./rooms.ts";
import { scrubJob } from "./scrubbing.ts";
import { CALLER_HEADER, Sockets } from "./sockets.ts";
import type { Speech } from "./speech.ts";
import { sweepJob } from "./staging.ts";
import { templatesSection } from "./templates.ts";
import { turnJob } from "./turn.ts";
import { unattended } from "./unattended/plugin.ts";
import type { Trigger } from "./unattended/trigger.ts";

/** One user's world, as the modules that work in it see it. */
export interface Actor {
  readonly id: string;
  readonly account: AccountId;
  readonly env: object;
  readonly db: Database;
  readonly agenda: Agenda;
  readonly sockets: Sockets;
  readonly tools: readonly ActorTool[];
  readonly outfitters: readonly Outfitter[];
  readonly isolatedOutfitters: readonly Outfitter[];
  readonly sections: readonly Section[];
  readonly commands: readonly Command[];
  readonly triggers: readonly Trigger[];
  readonly channels: readonly Channel[];
  readonly forgetters: readonly Forgetter[];
  readonly undoables: readonly Undoable[];
  readonly holdings: readonly Holding[];
  readonly linkers: readonly Linker[];
  readonly movers: readonly Mover[];
  readonly bookkeeper: Bookkeeper | undefined;
  readonly speech: Speech | undefined;
  /** Lets the plugins plan background work, after something was said or stored. */
  planUpkeep(): void;
  /** Tells the plugins that the workspace has changed. */
  filesChanged(): void;
  /** Tells the plugins that the configuration has changed. */
  configChanged(): void;
  /** What the plugins find wrong. */
  diagnose(): string[];
  /** What the plugins have switched on and off here. */
  features(): Promise<Feature[]>;
  /** Tells the plugins that a thread, or who is in a room, has changed. */
  roomChanged(change: RoomChange): void;
  /** Tells the plugins that a room has a new id. */
  roomMoved(move: RoomMove): void;
  /** What the plugins hold of a room besides its conversations. */
  findRoomData(room: RoomName): Trace[];
  /** Has the plugins end their ways into the account, and returns what they ended. */
  revokeAccess(): string[];
  /** Erases the alarm and the storage, lets `keep` write, and ends the object with all that it is doing. */
  wipe(keep: () => void): Promise<void>;
  /** How many calls from outside have not returned yet. */
  readonly calls: { open: number };
  /** The turns that are running, by run id. */
  readonly turns: Map<string, LiveTurn>;
  /** Emits a run's id whenever that run gets further. */
  readonly progress: EventTarget;
  /** Emits whenever a credential may have stopped holding. */
  readonly revocations: EventTarget;
}

export function sectionsOf(plugins: readonly Plugin[]): Section[] {
  return [
    agentsSection,
    teamsSection,
    roomsSection,
    allowanceSection,
    modelsSection,
    templatesSection,
    ...plugins.flatMap(({ sections = [] }) => sections),
  ];
}

/** The Durable Object. It knows no feature: it hands each call to the operation of that name. */
export class ActorObject extends DurableObject<object> {
  readonly #actor: Actor;
  readonly #operations: readonly Operation[];
  /** Emptied by the first request. */
  readonly #wakeHooks: ((actor: Actor) => void)[];

  constructor(state: DurableObjectState, env: object, added: readonly Plugin[]) {
    super(state, env);
    const plugins = [unattended, ...added];
    const db = openDatabase(state, migrations, () => endRestoredAccess(this.#actor, plugins));
    const jobs = [
      turnJob,
      pauseExpiryJob,
      commandJob,
      sendJob,
      discardJob,
      scrubJob,
      sweepJob,
      undoJob,
      ...plugins.flatMap(({ jobs = [] }) => jobs),
    ];
    this.#operations = plugins.flatMap(({ operations = [], endpoints = [] }) => [
      ...operations,
      ...endpoints,
    ]);
    this.#wakeHooks = plugins.flatMap(({ onWake }) => onWake ?? []);
    this.#actor = {
      id: state.id.toString(),
      account: state.id.name as AccountId,
      outfitters: plugins.flatMap(({ equip }) => equip ?? []),
      isolatedOutfitters: plugins.flatMap(({ equipIsolated }) => equipIsolated ?? []),
      sections: sectionsOf(plugins),
      env,
      db,
      agenda: new Agenda(
        db,
        performer(jobs, () => this.#actor),
      ),
      sockets: new Sockets(
        state,
        plugins.flatMap(({ sockets = [] }) => sockets),
        () => this.#actor,
      ),
      tools: plugins.flatMap(({ tools = [] }) => tools),
      commands: plugins.flatMap(({ commands = [] }) => commands),
      triggers: plugins.flatMap(({ triggers = [] }) => triggers),
      channels: plugins.flatMap(({ channels = [] }) => channels),
      undoables: plugins.flatMap(({ undoables = [] }) => undoables),
      forgetters: plugins.flatMap(({ forgetters = [] }) => forgetters),
      holdings: plugins.flatMap(({ holding }) => holding ?? []),
      linkers: plugins.flatMap(({ linker }) => linker ?? []),
      movers: plugins.flatMap(({ movers = [] }) => movers),
      bookkeeper: plugins.find(({ bookkeeper }) => bookkeeper)?.bookkeeper,
      speech: plugins.find(({ speech }) => speech)?.speech,
      planUpkeep: () => {
        for (const plugin of plugins) plugin.upkeep?.(this.#actor);
      },
      filesChanged: () => {
        for (const plugin of plugins) plugin.onFilesChanged?.(this.#actor);
      },
      configChanged: () => {
        for (const plugin of plugins) plugin.onConfigChanged?.(this.#actor);
      },
      diagnose: () => plugins.flatMap((plugin) => [...(plugin.diagnose?.(this.#actor) ?? [])]),
      features: () => collectFeatures(this.#actor, plugins),
      roomMoved: (move) => {
        for (const plugin of plugins) plugin.onRoomMoved?.(this.#actor, move);
      },
      roomChanged: (change) => {
        for (const plugin of plugins) plugin.onRoomChanged?.(this.#actor, change);
      },
      findRoomData: (room) =>
        plugins.flatMap((plugin) => [...(plugin.findRoomData?.(this.#actor, room) ?? [])]),
      revokeAccess: () => plugins.flatMap((plugin) => plugin.revokeAccess?.(this.#actor) ?? []),
      wipe: (keep) => wipeDatabase(state, migrations, keep),
      calls: { open: 0 },
      turns: new Map(),
      progress: new EventTarget(),
      revocations: new EventTarget(),
    };
    for (const { onWrite } of plugins) if (onWrite) db.writes.listen((table) => onWrite(this.#actor, table));
  }

  perform(name: string, input: unknown, caller?: Caller): Promise<Performed> {
    const operation = this.#operations.find((candidate) => candidate.name === name);
    const { calls } = this.#actor;
    calls.open += 1;
    return attempt(() => {
      // After a deployment, Cloudflare lets a busy object run its old code for some minutes.
      if (!operation)
        throw new Refusal(
          "unavailable",
          `This account has no "${name}" until it is updated. Try again soon.`,
          60,
        );
      if (!operation.forPointer) refuseIfPointer(this.#actor.db);
      if (caller) checkCaller(this.#actor.db, caller);
      if (!operation.forPointer) refuseIfClosed(this.#actor, caller);
      const known = !operation.forPointer && caller?.credential?.kind === "token" && caller.credential.name;
      if (known) adoptName(this.#actor.db, known);
      if (!operation.forPointer) for (const onWake of this.#wakeHooks.splice(0)) onWake(this.#actor);
      return operation.run(this.#actor, input);
    }).finally(() => calls.open--);
  }

  /** Only the router calls this, to open a WebSocket. */
  override async fetch({ url, headers }: Request): Promise<Response> {
    const { db, sockets } = this.#actor;
    const caller: Caller = JSON.parse(decodeURIComponent(headers.get(CALLER_HEADER) ?? ""));
    const performed = await attempt(() => {
      refuseIfPointer(db);
      checkCaller(db, caller);
      refuseIfClosed(this.#actor, caller);
      return sockets.accept(new URL(url).pathname, caller);
    });
    if ("refusal" in performed) return Response.json(performed);
    return new Response(null, { status: 101, webSocket: performed.output as WebSocket });
  }

  override webSocketMessage(socket: WebSocket, message: string | ArrayBuffer): Promise<void> {
    return this.#actor.sockets.receive(socket, message);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#actor.sockets.closed(socket);
  }

  override alarm(): Promise<void> {
    return this.#actor.agenda.keepWatch();
  }
}
