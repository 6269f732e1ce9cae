import { Refusal } from "../cortex/refusal.ts";
import type { Actor } from "./actor.ts";
import type { Plugin } from "./plugin.ts";

/** Something that one deployment has and another lacks. Shared rooms are told too, so it holds nothing of the user's. */
export interface Feature {
  /** A word or two, since every request has it. */
  name: string;
  on: boolean;
  /** Where people reach it, such as a bot's name. */
  address?: string | undefined;
  /** The user guides that it matters to. */
  guides: readonly string[];
  /** A sentence for whoever reads one of those: how to begin if it is on, or what is missing without it. */
  note: string;
}

export async function collectFeatures(actor: Actor, plugins: readonly Plugin[]): Promise<Feature[]> {
  return (await Promise.all(plugins.map((plugin) => plugin.features?.(actor) ?? []))).flat();
}

/** A feature whose settings are wrong is off. /healthz names the fault. */
export function validSettings<Value>(read: (env: object) => Value, env: object): Value | undefined {
  try {
    return read(env);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
