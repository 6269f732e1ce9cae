import { fstatSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { buffer } from "node:stream/consumers";
import { Failure } from "./failure.ts";

export async function readStdin(): Promise<string> {
  const bytes = await buffer(process.stdin);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Failure("usage", "The input is not UTF-8 text.");
  }
}

/** Whether stdin comes from `|` or `<`. Reading a stdin that a parent program merely left open would never end. */
export function isPiped(): boolean {
  const stats = fstatSync(0);
  return stats.isFIFO() || stats.isFile();
}

/** `otherwise` says how to give the answer where there is no terminal to ask at. */
export async function askLine(question: string, otherwise: string): Promise<string> {
  if (!process.stdin.isTTY) throw new Failure("usage", otherwise);
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  return (
    await lines
      .question(question)
      .catch(interrupted)
      .finally(() => lines.close())
  ).trim();
}

/** Prompts without echo, or reads stdin. An argument would be visible in the list of processes. */
export async function askSecret(message: string): Promise<string> {
  if (!process.stdin.isTTY) return (await readStdin()).replace(/\r?\n$/, "");
  const { default: password } = await import("@inquirer/password");
  return password({ message }, { output: process.stderr }).catch(interrupted);
}

function interrupted(): never {
  throw new Failure("interrupted", "Nothing was done.");
}
