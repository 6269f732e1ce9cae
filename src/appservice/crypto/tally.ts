// Detects a device that was restored from a backup. It lacks its newer keys, and clients would silently drop the keys
// that it sends. So key exchanges are counted both here and on the homeserver, and the counts are compared.
import { z } from "zod";
import { KeyStore } from "./key-store.ts";
import type { CryptoMachine } from "./machine.ts";

const TYPE = "dormouse.key_exchanges";
const Tally = z.object({ device: z.string(), count: z.int() });

/** Stores the count locally first, so that a crash cannot leave the homeserver's count higher. */
export async function countExchange(machine: CryptoMachine): Promise<void> {
  const { device, homeserver } = machine;
  const count = ownCount(machine) + 1;
  getTallyStore(machine).put("count", count);
  await homeserver.setAccountData(TYPE, { device, count });
}

export async function isRolledBack(machine: CryptoMachine): Promise<boolean> {
  const theirs = Tally.safeParse(await machine.homeserver.accountData(TYPE)).data;
  return theirs?.device === machine.device && theirs.count > ownCount(machine);
}

function ownCount(machine: CryptoMachine): number {
  return Number(getTallyStore(machine).get("count") ?? 0);
}

function getTallyStore({ actor, device }: CryptoMachine): KeyStore {
  return new KeyStore(actor, device, "tally");
}
