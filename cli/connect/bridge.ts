import {
  FINAL_CLOSE,
  type FromActor,
  MAX_ANSWER_BYTES,
  type Offered,
  type OfferVerdict,
} from "../../src/plugins/mcp/computers/wire.ts";
import type { Api } from "../api.ts";
import { Failure, toFailure } from "../failure.ts";
import { keepTrying } from "./back-off.ts";
import { LocalServer, notRun } from "./local-server.ts";
import { logEvent } from "./log.ts";
import type { Launch } from "./servers-file.ts";
import { openSocket, type Socket } from "./socket.ts";

const MAX_PAUSE_MS = 30_000;
const CHECK_MS = 15_000;
const REFUSED = 4401;

type Request = Extract<FromActor, { type: "request" }>;

/** Connects this computer's MCP servers to the user's Actor. */
export class Bridge {
  readonly #api: Api;
  readonly #computer: string;
  readonly #servers: LocalServer[];
  readonly #underWay = new Map<string, { cancel: AbortController; replied: Promise<void> }>();
  /** The last line printed about each server. Each answer covers all servers, so repeats are skipped. */
  readonly #logged = new Map<string, string>();
  #socket: Socket | undefined;
  #draining = false;

  constructor(api: Api, computer: string, launches: readonly Launch[]) {
    this.#api = api;
    this.#computer = computer;
    this.#servers = launches.map((launch) => new LocalServer(launch));
  }

  /** Runs until `drain` fires or Dormouse refuses for good. Calls under way then finish, unless `abort` fires. */
  async run(drain: AbortSignal, abort: AbortSignal): Promise<void> {
    await this.#check(drain);
    const end = new AbortController();
    const kept = this.#servers.map((server) => server.keepAlive(end.signal, () => this.#offer()));
    try {
      await Promise.race([keepTrying(MAX_PAUSE_MS, drain, () => this.#stayConnected(drain)), fired(drain)]);
    } finally {
      await Promise.race([this.#drain(), fired(abort)]);
      end.abort();
      await Promise.all([this.#socket?.close(), ...kept]);
    }
  }

  /** A rejected WebSocket gives no reason, so this makes an HTTP request to get one. */
  async #check(drain: AbortSignal): Promise<boolean> {
    try {
      const signal = AbortSignal.any([drain, AbortSignal.timeout(CHECK_MS)]);
      await this.#api.json("GET /api/computers", { signal });
      return true;
    } catch (error) {
      const { kind, code, message } = toFailure(error);
      if (kind === "denied" || code === "not_found" || code === "moved") throw error;
      if (!drain.aborted)
        this.#logOnce("", { event: "waiting", reason: message }, `${message} Trying again.`);
      return false;
    }
  }

  async #stayConnected(drain: AbortSignal): Promise<void> {
    if (!(await this.#check(drain))) return;
    const [computer, url] = [this.#computer, this.#api.url];
    const socket = openSocket(
      this.#api,
      () => {
        this.#logged.clear();
        logEvent({ event: "connected", computer, url }, `Connected to ${url} as ${computer}.`);
        this.#offer();
      },
      (message) => this.#hear(socket, message),
    );
    this.#socket = socket;
    const { code, reason } = await socket.closed;
    if (drain.aborted) return;
    if (Object.values<number>(FINAL_CLOSE).includes(code)) throw new Failure("failed", reason);
    // If the key is rejected, exit now instead of after a back-off that may have grown long.
    if (code === REFUSED) await this.#check(drain);
    this.#logOnce(
      "",
      { event: "disconnected", reason },
      `${reason || "The connection broke."} Connecting again.`,
    );
  }

  #offer(): void {
    const servers = this.#servers.map(
      ({ launch: { name, command, args, cwd, timeoutSeconds }, running }): Offered => ({
        name,
        identity: this.#api.sign(JSON.stringify([command, args, cwd])),
        timeoutSeconds,
        running,
      }),
    );
    this.#socket?.send({ type: "offer", computer: this.#computer, servers });
  }

  #hear(socket: Socket, message: FromActor): void {
    if (message.type === "verdicts") for (const verdict of message.verdicts) this.#report(verdict);
    else if (message.type === "cancel") this.#underWay.get(message.id)?.cancel.abort();
    else {
      const cancel = new AbortController();
      const replied = this.#reply(socket, message, cancel.signal).finally(() =>
        this.#underWay.delete(message.id),
      );
      this.#underWay.set(message.id, { cancel, replied });
    }
  }

  /** A call continues when its socket breaks, since stopping half-way may do more harm than finishing. */
  async #reply(
    socket: Socket,
    { id, server: name, method, params }: Request,
    cancel: AbortSignal,
  ): Promise<void> {
    const server = this.#draining ? undefined : this.#servers.find(({ launch }) => launch.name === name);
    const reply =
      (await server?.answer(method, params, cancel)) ?? notRun("The computer no longer offers it.");
    const fits = Buffer.byteLength(JSON.stringify(reply)) <= MAX_ANSWER_BYTES;
    socket.send({ type: "reply", id, reply: fits ? reply : { broken: "oversize" } });
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    const calls = this.#underWay.size;
    if (calls > 0)
      logEvent(
        { event: "draining", calls },
        `Finishing what is under way (${calls}). Ctrl-C again stops it.`,
      );
    await Promise.all([...this.#underWay.values()].map(({ replied }) => replied));
  }

  #report({ name, tools, problems }: OfferVerdict): void {
    const text = [`${name}: offering ${tools} ${tools === 1 ? "tool" : "tools"}.`, ...problems].join(" ");
    this.#logOnce(name, { event: "offered", server: name, tools, problems }, text);
  }

  #logOnce(subject: string, ...[data, text]: Parameters<typeof logEvent>): void {
    if (this.#logged.get(subject) !== text) logEvent(data, text);
    this.#logged.set(subject, text);
  }
}

function fired(signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) =>
    signal.aborted ? resolve(undefined) : signal.addEventListener("abort", resolve),
  );
}
