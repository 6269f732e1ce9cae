import { eq } from "drizzle-orm";
import { type Actor, seal, unseal } from "../../actor/index.ts";
import { logError, shortId, UserError, unlessAborted, upsertRow } from "../../platform/index.ts";
import { homeserverAs, ignoreMatrixRejection, isUnknownDevice } from "../homeserver.ts";
import { eraseKeys } from "./key-store.ts";
import { flush, KeysDiverged, perform, pull } from "./key-traffic.ts";
import { type CryptoMachine, startMachine } from "./machine.ts";
import { inSlot, type MachineSlot } from "./slots.ts";
import { devices } from "./tables.ts";

type Device = typeof devices.$inferSelect;
type Work<Result> = (machine: CryptoMachine) => Promise<Result>;

/** An instance's memory never shrinks, so one that has grown past this is not kept. */
const MAX_IDLE_BYTES = 3 * 2 ** 20;
const PURPOSE = "matrix device";

interface DeviceQueue {
  queue: Promise<unknown>;
  machines: WeakMap<MachineSlot, CryptoMachine>;
}

const deviceQueues = new WeakMap<Actor, Map<string, DeviceQueue>>();

/** Runs work with an agent's device, one piece at a time. The device is made and published first if need be. */
export function withDevice<Result>(actor: Actor, agent: string, work: Work<Result>): Promise<Result> {
  const desk = deviceQueues
    .getOrInsert(actor, new Map())
    .getOrInsert(agent, { queue: Promise.resolve(), machines: new WeakMap() });
  const result = desk.queue.then(async () => {
    const known = actor.db.select().from(devices).where(eq(devices.agent, agent)).get();
    try {
      if (known) return await use(actor, desk, opened(actor, known), work);
    } catch (error) {
      if (!(error instanceof KeysDiverged || isUnknownDevice(error))) throw error;
      logError("matrix.device-lost", error, { agent });
    }
    return use(actor, desk, await replace(actor, agent, known), work);
  });
  desk.queue = result.then(
    () => {},
    () => {},
  );
  return result;
}

function opened(actor: Actor, device: Device): Device {
  try {
    unseal(actor, PURPOSE, device.sealed);
    return device;
  } catch (error) {
    if (error instanceof UserError && error.code === "conflict")
      throw new KeysDiverged("The operator's key has changed.");
    throw error;
  }
}

/** Keys are never repaired or rolled back: other clients would take that for an attack. They accept a new device. */
async function replace(actor: Actor, agent: string, lost: Device | undefined): Promise<Device> {
  const id = shortId("DORMOUSE").toUpperCase();
  const device = { agent, id, sealed: seal(actor, PURPOSE, id), published: false, since: null };
  if (lost) await homeserverAs(actor, agent).removeDevice(lost.id).catch(ignoreMatrixRejection);
  actor.db.transaction(() => {
    if (lost) eraseKeys(actor, lost.id);
    upsertRow(actor.db, devices, device);
  });
  return device;
}

function use<Result>(
  actor: Actor,
  { machines }: DeviceQueue,
  device: Device,
  work: Work<Result>,
): Promise<Result> {
  return inSlot(
    (slot) => machines.has(slot),
    async (slot) => {
      const kept = machines.get(slot);
      // After an error the machine's memory may differ from its store, so it is kept only if the work succeeds.
      machines.delete(slot);
      const machine = kept?.device === device.id ? kept : await startMachine(actor, device.agent, device.id);
      if (!device.published) await unlessAborted(machine.panicked, publish(machine));
      const result = await unlessAborted(machine.panicked, work(machine));
      if (machine.memory.buffer.byteLength <= MAX_IDLE_BYTES) machines.set(slot, machine);
      return result;
    },
  );
}

/** Publishes the device with a cross-signature, which strict clients require. Each step can be repeated. */
async function publish(machine: CryptoMachine): Promise<void> {
  const { actor, agent, device, homeserver, olm } = machine;
  await homeserver.addDevice(device);
  const { uploadKeysRequest, uploadSigningKeysRequest, uploadSignaturesRequest } =
    await olm.bootstrapCrossSigning(false);
  await homeserver.asDevice(
    device,
    "POST",
    ["keys", "device_signing", "upload"],
    JSON.parse(uploadSigningKeysRequest.body),
  );
  // Uploaded after the signing keys, so that no client sees the device before it can be verified.
  if (uploadKeysRequest) await perform(machine, uploadKeysRequest);
  await perform(machine, uploadSignaturesRequest);
  await pull(machine);
  await flush(machine);
  actor.db.update(devices).set({ published: true }).where(eq(devices.agent, agent)).run();
}
