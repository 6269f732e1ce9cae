import { harmless, print } from "../output.ts";

/** Prints one log line, without control characters: servers choose their tools' names. */
export function logEvent(data: { event: string } & Record<string, unknown>, text: string): void {
  print(data, harmless(text));
}
