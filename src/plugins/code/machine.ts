import variant from "@jitl/quickjs-wasmfile-release-sync";
import { newQuickJSWASMModuleFromVariant, newVariant, type QuickJSContext } from "quickjs-emscripten-core";
import quickjs from "../../../dist/sandbox/quickjs.wasm";
import { FUEL, MEMORY_MB, STACK_BYTES } from "./limits.ts";

const PAGES_PER_MB = 16;
/** What the module is built to start with. */
const INITIAL_MB = 16;

export interface QuickJsMachine {
  vm: QuickJSContext;
  /** Below zero once it has run out. */
  fuel(): number;
  outOfMemory(): boolean;
}

/** QuickJS's own memory limit misses some allocations, so the limit is that of the memory itself. */
class CappedMemory extends WebAssembly.Memory {
  refused = false;

  override grow(pages: number): number {
    this.refused = true;
    const before = super.grow(pages);
    this.refused = false;
    return before;
  }
}

/** A new instance with a new memory, for one program. Nothing in it is freed: all of it is dropped. */
export async function newMachine(): Promise<QuickJsMachine> {
  const memory = new CappedMemory({ initial: INITIAL_MB * PAGES_PER_MB, maximum: MEMORY_MB * PAGES_PER_MB });
  let gauge = { value: 0 };
  const module = await newQuickJSWASMModuleFromVariant(
    newVariant(variant, {
      wasmMemory: memory,
      emscriptenModule: {
        instantiateWasm(imports, ready) {
          const instance = new WebAssembly.Instance(quickjs, imports);
          gauge = instance.exports.fuel as WebAssembly.Global;
          gauge.value = FUEL;
          ready(instance);
          return instance.exports;
        },
      },
    }),
  );
  const vm = module.newRuntime({ maxStackSizeBytes: STACK_BYTES }).newContext();
  return { vm, fuel: () => gauge.value, outOfMemory: () => memory.refused };
}
