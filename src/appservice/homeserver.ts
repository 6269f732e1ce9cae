import type { IRequestOpts, Method } from "matrix-js-sdk/lib/http-api/index.js";
import { z } from "zod";
import { Undeliverable } from "../actor/index.ts";
import { RetryLater, UserError, withDeadline } from "../platform/index.ts";
import { type Matrix, requireMatrix } from "./settings.ts";
import { frontDoor, getLocalpart } from "./users.ts";

/** Synapse remembers transaction ids across its restarts only for a sender that has a device. */
const DEVICE = "DORMOUSE";
const TIMEOUT_MS = 30_000;
const FINAL_STATUSES = [400, 403, 404];

/** The homeserver refused a request, and retrying will not help. */
export class MatrixRejection extends Undeliverable {
  readonly errcode: string;

  constructor(errcode: string, message: string) {
    super(message);
    this.errcode = errcode;
  }
}

const StateEvent = z.object({
  type: z.string(),
  state_key: z.string(),
  origin_server_ts: z.number().default(0),
  content: z.record(z.string(), z.unknown()),
});
const SentState = StateEvent.extend({ sender: z.string() });
const Page = z.object({ chunk: z.array(z.unknown()), start: z.string(), end: z.string().optional() });
const Label = z.string().min(1).max(1000).nullable().catch(null);
const Sent = z.object({ event_id: z.string() });
const Uploaded = z.object({ content_uri: z.string() });

export interface RoomState {
  members: { user: string; membership: string; at: number }[];
  encrypted: boolean;
  /** The room's encryption settings, which say how often keys rotate. */
  encryption: unknown;
  historyVisibility: unknown;
  /** The room that it was upgraded to. */
  successor: unknown;
  name: string | null;
  alias: string | null;
}

/** The homeserver's client API, spoken as one of our users. */
export class Homeserver {
  readonly #matrix: Matrix;
  readonly #user: string;

  constructor(matrix: Matrix, user: string) {
    this.#matrix = matrix;
    this.#user = user;
  }

  /** Makes the user and its device, unless they exist. An agent that exists keeps the name that its owner gave it. */
  async register(displayname: string): Promise<void> {
    const account = toRegistration(this.#user);
    const made = await this.#request("POST", ["register"], account, {}).catch((error: unknown) => {
      if (!(error instanceof MatrixRejection && error.errcode === "M_USER_IN_USE")) throw error;
    });
    await this.addDevice(DEVICE);
    // A homeserver may forbid changing names, and the user works without one.
    if (made || this.#user === frontDoor(this.#matrix))
      await this.setProfile("displayname", displayname).catch(ignoreMatrixRejection);
  }

  async setProfile(field: "displayname" | "avatar_url", value: string): Promise<void> {
    await this.#request("PUT", ["profile", this.#user, field], { [field]: value });
  }

  accountData(type: string): Promise<unknown> {
    return this.#request("GET", ["user", this.#user, "account_data", type]).catch(ignoreAbsence);
  }

  async setAccountData(type: string, content: object): Promise<void> {
    await this.#request("PUT", ["user", this.#user, "account_data", type], content);
  }

  /** Returns its id. */
  async createRoom(options: object): Promise<string> {
    return z.object({ room_id: z.string() }).parse(await this.#request("POST", ["createRoom"], options))
      .room_id;
  }

  async joinedRooms(): Promise<string[]> {
    return z.object({ joined_rooms: z.array(z.string()) }).parse(await this.#request("GET", ["joined_rooms"]))
      .joined_rooms;
  }

  async stateEvent(room: string, type: string): Promise<z.infer<typeof SentState> | undefined> {
    const query = { user_id: this.#user, format: "event" };
    return this.#request("GET", ["rooms", room, "state", type, ""], undefined, query).then(
      SentState.parse,
      ignoreAbsence,
    );
  }

  async setState(room: string, type: string, content: object, key = ""): Promise<void> {
    await this.#request("PUT", ["rooms", room, "state", type, key], content);
  }

  /** `via` is a server in the room, for one that this homeserver may not know yet. */
  async join(room: string, via?: string): Promise<void> {
    await this.#request("POST", ["join", room], {}, { user_id: this.#user, ...(via && { via }) });
  }

  /** Has the homeserver call us. If that works, it pushes at once what it was holding back. */
  async ping(): Promise<void> {
    const path = ["appservice", this.#matrix.MATRIX_PREFIX, "ping"];
    await this.#request("POST", path, {}, {}, { prefix: "/_matrix/client/v1" });
  }

  async invite(room: string, user: string): Promise<void> {
    await this.#request("POST", ["rooms", room, "invite"], { user_id: user });
  }

  /** Also declines an invitation. Clients show the reason. */
  async leave(room: string, reason: string): Promise<void> {
    await this.#request("POST", ["rooms", room, "leave"], { reason });
  }

  /** Sends the content as it is, and returns the event's id. An Actor calls wire.ts instead, which encrypts. */
  async send(room: string, id: string, type: string, content: object): Promise<string> {
    // Synapse takes two of our users with one transaction id in a room for a repeat, and drops the second.
    const path = ["rooms", room, "send", type, `${getLocalpart(this.#user)}.${id}`];
    const put = (): Promise<unknown> => this.asDevice(DEVICE, "PUT", path, content);
    const sent = await put().catch(async (error: unknown) => {
      if (!isUnknownDevice(error)) throw error;
      await this.addDevice(DEVICE);
      return put();
    });
    return Sent.parse(sent).event_id;
  }

  async addDevice(device: string): Promise<void> {
    await this.#request("PUT", ["devices", device], {});
  }

  async removeDevice(device: string): Promise<void> {
    await this.#request("DELETE", ["devices", device], {});
  }

  asDevice(
    device: string,
    method: `${Method}`,
    path: string[],
    body?: object,
    query: Record<string, string> = {},
  ): Promise<unknown> {
    return this.#request(method, path, body, { ...query, user_id: this.#user, device_id: device });
  }

  /** Returns the file's mxc: address. */
  async upload(bytes: Uint8Array, type: string): Promise<string> {
    const options = { prefix: "/_matrix/media/v3", headers: { "Content-Type": type } };
    return Uploaded.parse(await this.#request("POST", ["upload"], bytes, undefined, options)).content_uri;
  }

  async download(server: string, media: string, maxBytes: number): Promise<Uint8Array> {
    const options = { prefix: "/_matrix/client/v1", rawResponseBody: true, fetchFn: fetchAtMost(maxBytes) };
    const path = ["media", "download", server, media];
    return ((await this.#request("GET", path, undefined, undefined, options)) as Blob).bytes();
  }

  /** Synapse tells an appservice this of any room that one of its users is in. */
  async joinedMembers(room: string): Promise<string[]> {
    const answer = await this.#request("GET", ["rooms", room, "joined_members"]);
    return Object.keys(z.object({ joined: z.record(z.string(), z.unknown()) }).parse(answer).joined);
  }

  async state(room: string): Promise<RoomState> {
    const events = z.array(StateEvent).parse(await this.#request("GET", ["rooms", room, "state"]));
    const contentOf = (type: string): Record<string, unknown> | undefined =>
      events.find((event) => event.type === type && event.state_key === "")?.content;
    return {
      members: events
        .filter(({ type }) => type === "m.room.member")
        .map((event) => ({
          user: event.state_key,
          membership: String(event.content.membership),
          at: event.origin_server_ts,
        })),
      encrypted: contentOf("m.room.encryption") !== undefined,
      encryption: contentOf("m.room.encryption"),
      historyVisibility: contentOf("m.room.history_visibility")?.history_visibility,
      successor: contentOf("m.room.tombstone")?.replacement_room,
      name: Label.parse(contentOf("m.room.name")?.name),
      alias: Label.parse(contentOf("m.room.canonical_alias")?.alias),
    };
  }

  /** One page of a room's events, backwards or forwards. There is no `end` on the last page. */
  async messages(room: string, dir: "b" | "f", from: string | undefined): Promise<z.infer<typeof Page>> {
    const query = { user_id: this.#user, dir, limit: "100", ...(from && { from }) };
    return Page.parse(await this.#request("GET", ["rooms", room, "messages"], undefined, query));
  }

  event(room: string, id: string): Promise<unknown> {
    return this.#request("GET", ["rooms", room, "event", id]);
  }

  /** The latest hundred events of a thread, newest first and without its root. */
  async thread(room: string, root: string): Promise<unknown[]> {
    const path = ["rooms", room, "relations", root, "m.thread"];
    const query = { user_id: this.#user, limit: "100" };
    const page = await this.#request("GET", path, undefined, query, { prefix: "/_matrix/client/v1" });
    return Page.pick({ chunk: true }).parse(page).chunk;
  }

  /** Shows the user as typing for so long, or no longer if that is 0. */
  async typing(room: string, timeout: number): Promise<void> {
    await this.#request("PUT", ["rooms", room, "typing", this.#user], { typing: timeout > 0, timeout });
  }

  async markRead(room: string, event: string): Promise<void> {
    await this.#request("POST", ["rooms", room, "receipt", "m.read", event], {});
  }

  async redact(room: string, event: string): Promise<void> {
    await this.#request("PUT", ["rooms", room, "redact", event, `${getLocalpart(this.#user)}.${event}`], {});
  }

  /** Only the SDK's HTTP layer is loaded. Its client is built around a sync loop, which an appservice has not. */
  async #request(
    method: `${Method}`,
    path: string[],
    body?: object,
    query: Record<string, string> = { user_id: this.#user },
    { fetchFn = fetch, ...options }: Omit<IRequestOpts, "priority"> & { fetchFn?: typeof fetch } = {},
  ): Promise<unknown> {
    const [sdk, { TypedEventEmitter }] = await Promise.all([
      import("matrix-js-sdk/lib/http-api/index.js"),
      import("matrix-js-sdk/lib/models/typed-event-emitter.js"),
    ]);
    const url = path.map((segment) => `/${encodeURIComponent(segment)}`).join("");
    try {
      return await withDeadline(TIMEOUT_MS, (signal) =>
        new sdk.MatrixHttpApi(new TypedEventEmitter(), {
          baseUrl: this.#matrix.MATRIX_HOMESERVER_URL,
          prefix: sdk.ClientPrefix.V3,
          accessToken: this.#matrix.MATRIX_AS_TOKEN,
          onlyData: true,
          // The SDK lets go of its own abortSignal once the headers are in, so a body could stall for ever.
          fetchFn: (resource, init) => fetchFn(resource, { ...init, signal }),
        }).authedRequest(method as Method, url, query, body, { ...options, priority: undefined }),
      );
    } catch (error) {
      if (!(error instanceof sdk.HTTPError)) throw error;
      if (error.httpStatus === 429) throw new RetryLater(sdk.safeGetRetryAfterMs(error, 5000));
      // A proxy's limit on uploads is as lasting as the homeserver's.
      if (error.httpStatus === 413) throw new MatrixRejection("M_TOO_LARGE", error.message);
      // With no errcode or M_UNRECOGNIZED, the answer came from a proxy or worker in front of the homeserver.
      const errcode = error instanceof sdk.MatrixError && error.errcode !== "M_UNRECOGNIZED" && error.errcode;
      throw errcode && FINAL_STATUSES.includes(error.httpStatus ?? 0)
        ? new MatrixRejection(errcode, error.message)
        : error;
    }
  }
}

export function homeserverAs({ env }: { env: object }, user: string): Homeserver {
  return new Homeserver(requireMatrix(env), user);
}

/** The body of the request that registers one of our users. */
export function toRegistration(user: string): object {
  return { type: "m.login.application_service", username: getLocalpart(user), inhibit_login: true };
}

/** A file's stated size cannot be trusted, so the bytes are counted as they arrive. */
function fetchAtMost(maxBytes: number): typeof fetch {
  return async (url, init) => {
    const response = await fetch(url, init);
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        bytes += chunk.length;
        if (bytes <= maxBytes) stream.enqueue(chunk);
        else stream.error(new UserError("too_large", `A file can have at most ${maxBytes / 2 ** 20} MB.`));
      },
    });
    return new Response(response.body?.pipeThrough(counter), response);
  };
}

/** Homeservers can be set to delete devices that have been idle. */
export function isUnknownDevice(error: unknown): boolean {
  return error instanceof MatrixRejection && error.errcode.endsWith("M_UNKNOWN_DEVICE");
}

export function ignoreMatrixRejection(error: unknown): void {
  if (!(error instanceof MatrixRejection)) throw error;
}

function ignoreAbsence(error: unknown): undefined {
  if (!(error instanceof MatrixRejection && error.errcode === "M_NOT_FOUND")) throw error;
}

export function isPresent({ membership }: { membership: string }): boolean {
  return membership === "join" || membership === "invite";
}
