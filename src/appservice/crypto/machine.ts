import type * as Library from "@matrix-org/matrix-sdk-crypto-wasm";
import { bind } from "#olm-bindings";
import compiled from "../../../dist/olm/olm.wasm";
import type { Actor } from "../../actor/index.ts";
import { unlessAborted } from "../../platform/index.ts";
import { type Homeserver, homeserverAs } from "../homeserver.ts";
import { createIndexedDb } from "./indexed-db.ts";

/** A device's OlmMachine, in an instance of the crypto library that holds nobody else's keys. */
export interface CryptoMachine {
  actor: Actor;
  agent: string;
  device: string;
  homeserver: Homeserver;
  library: typeof Library;
  olm: Library.OlmMachine;
  memory: WebAssembly.Memory;
  /** Fires if the library panics, after which none of its promises settle. */
  panicked: AbortSignal;
  /** When it last began to read its inbox. */
  pulledAt: number;
}

/** The library's warnings name only ids, but most are about other people's clients. */
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

export async function startMachine(actor: Actor, agent: string, device: string): Promise<CryptoMachine> {
  const panic = new AbortController();
  const library = bind({
    ...createIndexedDb(actor, device),
    // The library looks for IndexedDB only in a global object that it knows.
    WorkerGlobalScope: true,
    crypto,
    performance,
    queueMicrotask: (task: () => void) =>
      queueMicrotask(() => void Promise.try(task).catch((error: unknown) => panic.abort(error))),
  });
  const { exports } = new WebAssembly.Instance(compiled, {
    "./matrix_sdk_crypto_wasm_bg.js": library as unknown as WebAssembly.ModuleImports,
  });
  library.__wbg_set_wasm(exports);
  (exports.__wbindgen_start as () => void)();

  // With no passphrase the library does not encrypt its store. KeyStore does, in a fraction of the time.
  const { OlmMachine, UserId, DeviceId } = library;
  const opening = OlmMachine.initialize(new UserId(agent), new DeviceId(device), "olm", undefined, SILENT);
  const olm = await unlessAborted(panic.signal, opening);
  olm.roomKeyRequestsEnabled = false;
  olm.roomKeyForwardingEnabled = false;
  const homeserver = homeserverAs(actor, agent);
  const memory = exports.memory as WebAssembly.Memory;
  return { actor, agent, device, homeserver, library, olm, memory, panicked: panic.signal, pulledAt: 0 };
}
