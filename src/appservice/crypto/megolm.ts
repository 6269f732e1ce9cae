import type { EncryptionSettings, MegolmDecryptionError } from "@matrix-org/matrix-sdk-crypto-wasm";
import { z } from "zod";
import type { Actor } from "../../actor/index.ts";
import { hash, logError } from "../../platform/index.ts";
import type { RoomState } from "../homeserver.ts";
import { isPrivateState } from "../owner.ts";
import type { AgentInRoom, DecryptResult, ReceivedEvent } from "../wire.ts";
import { withDevice } from "./device.ts";
import { KeyStore } from "./key-store.ts";
import { flush, markDevicesStale, perform, pull, userIds } from "./key-traffic.ts";
import type { CryptoMachine } from "./machine.ts";

const Decrypted = z.object({ type: z.string(), content: z.record(z.string(), z.unknown()) });
const Period = z.int().positive().optional().catch(undefined);
const Rotation = z.object({ rotation_period_ms: Period, rotation_period_msgs: Period }).catch({});

const DAMAGED = "It arrived damaged. Please send it again.";
const WITHHELD =
  "Your app keeps its keys from devices that you have not verified. Turn off “Only send messages to verified users” for this room, and send it again.";

export async function publishDevice(actor: Actor, agent: string): Promise<void> {
  await withDevice(actor, agent, async () => {});
}

/** Shares the room's key with every member's devices, and returns the content of the encrypted event. */
export function encrypt(
  actor: Actor,
  { agent, room }: AgentInRoom,
  state: RoomState,
  type: string,
  content: object,
): Promise<object> {
  return withDevice(actor, agent, async (machine) => {
    await shareKey(machine, room, state);
    // The library's JSON parser refuses half of a surrogate pair.
    const json = JSON.stringify(content, (_key, value: unknown) =>
      typeof value === "string" ? value.toWellFormed() : value,
    );
    return JSON.parse(await machine.olm.encryptRoomEvent(new machine.library.RoomId(room), type, json));
  });
}

/** The library makes a new key when anyone who has the last one is no longer among the readers. */
async function shareKey(machine: CryptoMachine, room: string, state: RoomState): Promise<void> {
  const { actor, device, library, olm } = machine;
  const members = state.members.filter(
    ({ membership }) =>
      membership === "join" || (membership === "invite" && state.historyVisibility !== "joined"),
  );
  const readers = members.map(({ user }) => user);

  await pull(machine);
  // The homeserver tells of someone's new devices only while they share a room with us.
  const audiences = new KeyStore(actor, device, "audiences");
  const audience = hash("audience", ...members.map(({ user, at }) => `${user} ${at}`).sort());
  if (audiences.get(room) !== audience) {
    await olm.updateTrackedUsers(userIds(machine, readers));
    await markDevicesStale(machine, readers);
    audiences.put(room, audience);
  }
  await flush(machine);

  const claim = await olm.getMissingSessions(userIds(machine, readers));
  if (claim) await perform(machine, claim);
  const requests = await olm.shareRoomKey(
    new library.RoomId(room),
    userIds(machine, readers),
    toEncryptionSettings(machine, state),
  );
  for (const request of requests) await perform(machine, request);
}

function toEncryptionSettings({ actor, library }: CryptoMachine, state: RoomState): EncryptionSettings {
  const { encryption, historyVisibility } = state;
  const { rotation_period_ms: ms, rotation_period_msgs: messages } = Rotation.parse(encryption);
  const { Invited, Joined, Shared, WorldReadable } = library.HistoryVisibility;
  const visibilities = new Map<unknown, number>([
    ["invited", Invited],
    ["shared", Shared],
    ["world_readable", WorldReadable],
  ]);
  const settings = new library.EncryptionSettings();
  settings.sharingStrategy = library.CollectStrategy.allDevices();
  // The owner's client hands a key to whomever they invite later, unless the key says that history is not shared.
  settings.historyVisibility = isPrivateState(actor, state)
    ? Joined
    : (visibilities.get(historyVisibility) ?? Joined);
  if (ms) settings.rotationPeriod = BigInt(ms) * 1000n;
  if (messages) settings.rotationPeriodMessages = BigInt(messages);
  return settings;
}

export async function decrypt(
  actor: Actor,
  { agent, room }: AgentInRoom,
  event: ReceivedEvent,
  asOf: number,
): Promise<DecryptResult> {
  try {
    return await withDevice(actor, agent, async (machine) => {
      const opened = await attempt(machine, room, event);
      if (!lacksKey(opened) || machine.pulledAt > asOf) return opened;
      await pull(machine);
      await flush(machine);
      return attempt(machine, room, event);
    });
  } catch (error) {
    if (!(error instanceof WebAssembly.RuntimeError)) throw error;
    logError("matrix.crypto-panic", error, { room, id: event.id });
    return { status: "unreadable", reason: DAMAGED };
  }
}

/** A client that has withheld a key sends that same key once it is allowed to. */
function lacksKey(opened: DecryptResult): boolean {
  return opened.status === "waiting" || (opened.status === "unreadable" && opened.reason === WITHHELD);
}

async function attempt(
  machine: CryptoMachine,
  room: string,
  { id, sender, at, type, content }: ReceivedEvent,
): Promise<DecryptResult> {
  const { library, olm } = machine;
  const event = JSON.stringify({ event_id: id, sender, origin_server_ts: at, type, content });
  const anyDevice = new library.DecryptionSettings(library.TrustRequirement.Untrusted);
  try {
    using decrypted = await olm.decryptRoomEvent(event, new library.RoomId(room), anyDevice);
    // Anyone in the room can post a copy of someone else's ciphertext.
    if (decrypted.shieldState(false).code === library.ShieldStateCode.MismatchedSender)
      return { status: "unreadable", reason: "It was encrypted by someone other than its sender." };
    const inner = Decrypted.safeParse(JSON.parse(decrypted.event)).data;
    return inner ? { status: "readable", ...inner } : { status: "unreadable", reason: DAMAGED };
  } catch (error) {
    if (error instanceof library.MegolmDecryptionError) return classifyDecryptError(machine, error);
    // The library throws a plain Error for an event that it cannot parse.
    if (error instanceof Error && !(error instanceof WebAssembly.RuntimeError))
      return { status: "unreadable", reason: DAMAGED };
    throw error;
  }
}

function classifyDecryptError(
  { library }: CryptoMachine,
  { code, withheldCode }: MegolmDecryptionError,
): DecryptResult {
  const { MissingRoomKey, UnknownMessageIndex } = library.DecryptionErrorCode;
  if (withheldCode === "m.unverified" || withheldCode === "m.blacklisted")
    return { status: "unreadable", reason: WITHHELD };
  return code === MissingRoomKey || code === UnknownMessageIndex
    ? { status: "waiting" }
    : { status: "unreadable", reason: DAMAGED };
}
