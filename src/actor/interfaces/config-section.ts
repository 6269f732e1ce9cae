import type { z } from "zod";
import type { Actor } from "./actor.ts";

/** Reads a section of the document that is being checked. */
export type ConfigReader = <Value>(section: ConfigSection<Value>) => Value;

/**
 * Written as "path: what is wrong". The code `environment` says that the document is sound, and the account's secrets
 * or the operator's models do not match it. An import reports those as warnings.
 */
export type ConfigProblem = string | { code: "environment"; text: string };

/** One top-level key of a user's configuration. */
export interface ConfigSection<Value = unknown> {
  key: string;
  /** It must give the defaults for `undefined`, and take its own output. */
  schema: z.ZodType<Value>;
  /** Problems that the schema cannot see, such as a name that refers to nothing. */
  check?(value: Value, read: ConfigReader, actor: Actor): Iterable<ConfigProblem>;
  /** What the user has to do once its entries have been taken over from a linked account. */
  noteAfterMerge?: string;
  /** A merger of the plugin's own takes its entries over from a linked account. */
  hasOwnMerger?: boolean;
  /** Applies a changed value to the Actor, inside the transaction that stores it. */
  apply?(actor: Actor, value: Value, before: Value, origin: string | undefined): void;
}
