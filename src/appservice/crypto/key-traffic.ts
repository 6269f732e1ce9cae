import type { OutgoingRequest, UserId } from "@matrix-org/matrix-sdk-crypto-wasm";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { MatrixRejection } from "../homeserver.ts";
import { KeyStore } from "./key-store.ts";
import type { CryptoMachine } from "./machine.ts";
import { devices } from "./tables.ts";

/** The homeserver has other keys for the device than we have, as after restoring a backup. */
export class KeysDiverged extends Error {}

/** Synapse hands over this many messages at a time. */
const INBOX_PAGE = 100;
/** The library keeps this many published. */
const ONE_TIME_KEYS = 50;
const ONE_TIME_KEY = "signed_curve25519";

const INBOX_ONLY = JSON.stringify({
  room: { rooms: [] },
  presence: { not_types: ["*"] },
  account_data: { not_types: ["*"] },
});

const Sync = z.object({
  next_batch: z.string(),
  to_device: z.object({ events: z.array(z.unknown()).default([]) }).prefault({}),
  device_lists: z.object({ changed: z.array(z.string()).default([]) }).prefault({}),
  device_one_time_keys_count: z.record(z.string(), z.number()).default({}),
  device_unused_fallback_key_types: z.array(z.string()).default([]),
});

// A device restored from a backup lacks its newer keys, and clients would silently drop the keys that it sends.
// To detect that, key exchanges are counted both here and on the homeserver.
const TALLY_TYPE = "dormouse.key_exchanges";
const Tally = z.object({ device: z.string(), count: z.int() });

/**
 * Reads the device's inbox: room keys, and whose devices have changed. It is pulled because Synapse drops such
 * messages from a push that it has to repeat. They stay on the homeserver until a later pull passes them.
 */
export async function pull(machine: CryptoMachine): Promise<void> {
  const { actor, agent, device, homeserver, library, olm } = machine;
  const row = eq(devices.agent, agent);
  if (machine.pulledAt === 0 && (await isRolledBack(machine)))
    throw new KeysDiverged("Its keys are from a backup, and it has exchanged others since.");
  machine.pulledAt = Date.now();
  for (let more = true; more; ) {
    const since = actor.db.select({ since: devices.since }).from(devices).where(row).get()?.since;
    const query = { timeout: "0", set_presence: "offline", filter: INBOX_ONLY, ...(since && { since }) };
    const sync = Sync.parse(await homeserver.asDevice(device, "GET", ["sync"], undefined, query));
    if (sync.to_device.events.length > 0) await countExchange(machine);
    if (hasChanges(sync)) {
      await olm.receiveSyncChanges(
        JSON.stringify(sync.to_device.events),
        new library.DeviceLists(userIds(machine, sync.device_lists.changed)),
        new Map(Object.entries(sync.device_one_time_keys_count)),
        new Set(sync.device_unused_fallback_key_types),
      );
    }
    if (sync.next_batch !== since) actor.db.update(devices).set({ since: sync.next_batch }).where(row).run();
    more = sync.to_device.events.length >= INBOX_PAGE;
  }
}

/** Every sync that the library is given rewrites its largest record, so empty ones are skipped. */
function hasChanges(sync: z.infer<typeof Sync>): boolean {
  return (
    sync.to_device.events.length > 0 ||
    sync.device_lists.changed.length > 0 ||
    (sync.device_one_time_keys_count[ONE_TIME_KEY] ?? 0) < ONE_TIME_KEYS ||
    !sync.device_unused_fallback_key_types.includes(ONE_TIME_KEY)
  );
}

/** Has the library ask again for these people's devices. */
export async function markDevicesStale(machine: CryptoMachine, users: readonly string[]): Promise<void> {
  const changed = new machine.library.DeviceLists(userIds(machine, users));
  await machine.olm.receiveSyncChangesMsc4186("[]", changed, new Map());
}

/** Publishes new keys and asks for other people's, as far as the library wants either. */
export async function flush(machine: CryptoMachine): Promise<void> {
  for (const request of await machine.olm.outgoingRequests()) await perform(machine, request);
}

/** The library keeps a request until it is marked as sent, so after a crash it makes the same one again. */
export async function perform(machine: CryptoMachine, request: OutgoingRequest): Promise<void> {
  const { device, homeserver, library, olm } = machine;
  const [method, ...path] = getRequestRoute(machine, request);
  if (request instanceof library.ToDeviceRequest) await countExchange(machine);
  const answer = await homeserver
    .asDevice(device, method, path, JSON.parse(request.body))
    .catch((error: unknown) => {
      const diverged = error instanceof MatrixRejection && request instanceof library.KeysUploadRequest;
      throw diverged ? new KeysDiverged(error.message) : error;
    });
  if (request.id) await olm.markRequestAsSent(request.id, request.type, JSON.stringify(answer));
}

function getRequestRoute(
  { library }: CryptoMachine,
  request: OutgoingRequest,
): ["POST" | "PUT", ...string[]] {
  if (request instanceof library.ToDeviceRequest)
    return ["PUT", "sendToDevice", request.event_type, request.txn_id];
  const { KeysUpload, KeysQuery, KeysClaim, SignatureUpload } = library.RequestType;
  const path = new Map([
    [KeysUpload, ["upload"]],
    [KeysQuery, ["query"]],
    [KeysClaim, ["claim"]],
    [SignatureUpload, ["signatures", "upload"]],
  ]).get(request.type);
  if (!path) throw new Error(`The crypto library made a request of the unknown type ${request.type}.`);
  return ["POST", "keys", ...path];
}

/** Make these anew for each library call, which frees them. Ids that the library cannot parse are left out. */
export function userIds({ library }: CryptoMachine, users: readonly string[]): UserId[] {
  return users.flatMap((user) => {
    try {
      return new library.UserId(user);
    } catch {
      return [];
    }
  });
}

/** Stores the count locally first, so that a crash cannot leave the homeserver's count higher. */
async function countExchange(machine: CryptoMachine): Promise<void> {
  const { device, homeserver } = machine;
  const count = ownCount(machine) + 1;
  getTallyStore(machine).put("count", count);
  await homeserver.setAccountData(TALLY_TYPE, { device, count });
}

async function isRolledBack(machine: CryptoMachine): Promise<boolean> {
  const theirs = Tally.safeParse(await machine.homeserver.accountData(TALLY_TYPE)).data;
  return theirs?.device === machine.device && theirs.count > ownCount(machine);
}

function ownCount(machine: CryptoMachine): number {
  return Number(getTallyStore(machine).get("count") ?? 0);
}

function getTallyStore({ actor, device }: CryptoMachine): KeyStore {
  return new KeyStore(actor, device, "tally");
}
