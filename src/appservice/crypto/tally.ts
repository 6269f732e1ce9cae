// A device that is restored from a backup lacks the keys that it has received since, and would send new ones over
// channels that have moved on, where clients drop them. Nothing refuses that, so the homeserver keeps a tally for it.
import { z } from "zod";
import { KeyStore } from "./key-store.ts";
import type { CryptoMachine } from "./machine.ts";

const TYPE = "dormouse.key_exchanges";
const Tally = z.object({ device: z.string(), count: z.int() });

/** It is stored here first, so that no crash leaves the homeserver ahead. */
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
