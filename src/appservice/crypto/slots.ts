/** An instance of the crypto library takes about 2 MB, and all users of an isolate share 128. */
const MAX_SLOTS = 8;
/** A slot expires after this, since an object that is reset never releases it. No work takes this long. */
const LEASE_MS = 120_000;
const POLL_MS = 10;

/**
 * The right to keep one instance alive. Its holder uses it as the key of a WeakMap and keeps no other reference,
 * so taking a slot away frees the instance, and this module never holds anything of a user's.
 */
export interface MachineSlot {
  busyUntil: number;
}

/** The one that was used longest ago comes first. */
const slots = new Set<MachineSlot>();

/** Runs work in the slot that the caller had before, if it is still there, or else in a new one. */
export async function inSlot<Result>(
  isOwn: (slot: MachineSlot) => boolean,
  work: (slot: MachineSlot) => Promise<Result>,
): Promise<Result> {
  let slot = take(isOwn);
  // An object may not wait on another's promise: that one could be reset and never settle it.
  for (; !slot; slot = take(isOwn)) await scheduler.wait(POLL_MS);
  try {
    return await work(slot);
  } finally {
    slot.busyUntil = 0;
  }
}

function take(isOwn: (slot: MachineSlot) => boolean): MachineSlot | undefined {
  const now = Date.now();
  const own = slots.values().find(isOwn);
  if (own || slots.size >= MAX_SLOTS) {
    const given = own ?? slots.values().find(({ busyUntil }) => busyUntil <= now);
    if (!given) return undefined;
    slots.delete(given);
  }
  const slot = Object.assign(own ?? {}, { busyUntil: now + LEASE_MS });
  slots.add(slot);
  return slot;
}
