import { DurableObject } from "cloudflare:workers";
import migrations from "../../migrations/actor/migrations.js";
import { openDatabase, wipeDatabase } from "../platform/db/database.ts";
import { UserError } from "../platform/errors.ts";
import { Agenda, createJobRunner } from "../platform/scheduler/agenda.ts";
import { checkCaller } from "./account/check-caller.ts";
import type { Caller } from "./account/credential.ts";
import type { AccountId } from "./account/identity.ts";
import { refuseIfPointer } from "./account/pointer.ts";
import { adoptName } from "./account/profile.ts";
import { CALLER_HEADER, Sockets } from "./http/sockets.ts";
import type { Actor } from "./interfaces/actor.ts";
import type { Plugin } from "./interfaces/plugin.ts";
import { type RpcResult, toRpcResult } from "./interfaces/rpc.ts";
import { refuseIfLockedOut } from "./lifecycle/lockout.ts";
import { endRestoredAccess } from "./lifecycle/restore.ts";
import { buildRegistry } from "./registry.ts";

/** The Durable Object. It knows no feature, and hands each call to the RPC of that name. */
export class ActorObject extends DurableObject<object> {
  readonly #actor: Actor;
  readonly #sockets: Sockets;
  #hasServed = false;

  constructor(state: DurableObjectState, env: object, plugins: readonly Plugin[]) {
    super(state, env);
    const registry = buildRegistry(plugins);
    const db = openDatabase(state, migrations, () => endRestoredAccess(this.#actor));
    this.#sockets = new Sockets(state, registry.http.sockets, () => this.#actor);
    this.#actor = {
      ...registry,
      id: state.id.toString(),
      account: state.id.name as AccountId,
      env,
      db,
      agenda: new Agenda(
        db,
        createJobRunner(registry.jobs, () => this.#actor),
      ),
      sockets: this.#sockets,
      emit: (event, ...rest) =>
        registry.handlers(event).map((handler) => Reflect.apply(handler, undefined, [this.#actor, ...rest])),
      wipe: (keep) => wipeDatabase(state, migrations, keep),
      calls: { open: 0 },
      turns: new Map(),
      progress: new EventTarget(),
      revocations: new EventTarget(),
    };
    db.onWrite = (table) => this.#actor.emit("write", table);
  }

  perform(name: string, input: unknown, caller?: Caller): Promise<RpcResult> {
    const rpc = this.#actor.rpcs.find((candidate) => candidate.name === name);
    const { calls } = this.#actor;
    calls.open += 1;
    return toRpcResult(() => {
      // After a deployment, Cloudflare lets a busy object run its old code for some minutes.
      if (!rpc)
        throw new UserError(
          "unavailable",
          `This account has no "${name}" until it is updated. Try again soon.`,
          60,
        );
      if (!rpc.allowWhenInactive) refuseIfPointer(this.#actor.db);
      if (caller) checkCaller(this.#actor.db, caller);
      if (!rpc.allowWhenInactive) refuseIfLockedOut(this.#actor, caller);
      const known = !rpc.allowWhenInactive && caller?.credential?.kind === "token" && caller.credential.name;
      if (known) adoptName(this.#actor.db, known);
      if (!rpc.allowWhenInactive && !this.#hasServed) {
        this.#hasServed = true;
        this.#actor.emit("wake");
      }
      return rpc.run(this.#actor, input);
    }).finally(() => calls.open--);
  }

  /** Only the router calls this, to open a WebSocket. */
  override async fetch({ url, headers }: Request): Promise<Response> {
    const { db } = this.#actor;
    const caller: Caller = JSON.parse(decodeURIComponent(headers.get(CALLER_HEADER) ?? ""));
    const result = await toRpcResult(() => {
      refuseIfPointer(db);
      checkCaller(db, caller);
      refuseIfLockedOut(this.#actor, caller);
      return this.#sockets.accept(new URL(url).pathname, caller);
    });
    if ("refusal" in result) return Response.json(result);
    return new Response(null, { status: 101, webSocket: result.output as WebSocket });
  }

  override webSocketMessage(socket: WebSocket, message: string | ArrayBuffer): Promise<void> {
    return this.#sockets.receive(socket, message);
  }

  override webSocketClose(socket: WebSocket): void {
    this.#sockets.closed(socket);
  }

  override alarm(): Promise<void> {
    return this.#actor.agenda.onAlarm();
  }
}
