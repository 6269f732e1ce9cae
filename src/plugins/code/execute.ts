import type { QuickJSContext, QuickJSHandle, VmCallResult } from "quickjs-emscripten-core";
import { FUEL, MAX_OUTPUT_LENGTH, MEMORY_MB } from "./limits.ts";
import { newMachine, type QuickJsMachine } from "./machine.ts";
import { PRELUDE } from "./prelude.ts";
import type { Execution, Program } from "./sandbox.ts";

type Ending = Pick<Execution, "ending" | "failed">;
type Result = VmCallResult<QuickJSHandle>;

/** QuickJS's JS_EVAL_FLAG_ASYNC: a script may `await`, and gives a promise of `{ value }`. */
const ASYNC_SCRIPT = 1 << 7;
const FILE = "code.js";
const MAX_FRAMES = 5;

export async function execute(program: Program): Promise<Execution> {
  const machine = await newMachine();
  let output = "";
  const write = (line: string): boolean => {
    if (output.length <= MAX_OUTPUT_LENGTH) output += `${line}\n`;
    return output.length <= MAX_OUTPUT_LENGTH;
  };
  const { ending, failed } = await Promise.try(evaluate, machine.vm, program, write).catch(crashed);
  return {
    output: clipped(output),
    ending: (failed && limitReached(machine)) || clipped(ending),
    failed,
    burnt: FUEL - Math.max(0, machine.fuel()),
  };
}

function evaluate(vm: QuickJSContext, { code, input }: Program, write: (line: string) => boolean): Ending {
  const print = vm.newFunction("write", (line) => (write(vm.getString(line)) ? vm.true : vm.false));
  const prelude = vm.evalCode(PRELUDE, "prelude.js").unwrap();
  const show = vm
    .callFunction(prelude, vm.undefined, print, input ? vm.newString(input) : vm.undefined)
    .unwrap();
  const textOf = (value: QuickJSHandle): string =>
    vm.getString(vm.callFunction(show, vm.undefined, value).unwrap());

  // Models write both scripts that end in an expression and bodies of functions, and only the first has a last value.
  const script = vm.evalCode(code, FILE, ASYNC_SCRIPT);
  const isBody = script.error && textOf(script.error).includes("return not in a function");
  let result = settled(vm, isBody ? vm.evalCode(`(async () => {${code}\n})()`, FILE) : script);
  if (!isBody && !result.error) result = settled(vm, { value: vm.getProp(result.value, "value") });
  return result.error
    ? { ending: withLines(textOf(result.error)), failed: true }
    : { ending: textOf(result.value), failed: false };
}

function settled(vm: QuickJSContext, result: Result): Result {
  if (result.error) return result;
  while (vm.runtime.hasPendingJob()) vm.runtime.executePendingJobs();
  const state = vm.getPromiseState(result.value);
  if (state.type === "pending") throw new Error("It waits for a promise that nothing will resolve.");
  return state.type === "rejected" ? { error: state.error } : { value: state.value };
}

/** Turns a stack trace into the first few of the program's own lines. */
function withLines(error: string): string {
  const [message = "", ...frames] = error.split("\n    at ");
  const lines = frames.flatMap((frame) => /\bcode\.js:(\d+)/.exec(frame)?.[1] ?? []);
  const places = [...new Set(lines)].slice(0, MAX_FRAMES).map((line) => `line ${line}`);
  return places.length > 0 ? `${message} (${places.join(", from ")})` : message.trim();
}

/** The interpreter itself was stopped, which no `catch` in the program can undo. */
function crashed(error: unknown): Ending {
  if (error instanceof RangeError) return { ending: "Stack overflow: it nests too deeply.", failed: true };
  return { ending: error instanceof Error ? error.message : String(error), failed: true };
}

function limitReached({ fuel, outOfMemory }: QuickJsMachine): string | undefined {
  if (fuel() < 0) return "It ran out of time, and was stopped.";
  return outOfMemory() ? `It ran out of memory. The limit is ${MEMORY_MB} MB.` : undefined;
}

function clipped(text: string): string {
  if (text.length <= MAX_OUTPUT_LENGTH) return text;
  return `${text.slice(0, MAX_OUTPUT_LENGTH).toWellFormed()}\n[Cut off at ${MAX_OUTPUT_LENGTH} characters.]\n`;
}
