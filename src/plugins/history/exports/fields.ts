import * as z from "zod/mini";
import { UserError } from "../../../platform/errors.ts";

/** Short enough to leave room for a prefix in a conversation's name, or a part's number in a message's id. */
export const ExportedId = z.string().check(z.regex(/^[ -~]{1,150}$/));

export const OptionalText = z.nullish(z.string());

/** Both services add fields freely, so a schema names only what is read. */
export function readFields<Output>(schema: z.ZodMiniType<Output>, given: unknown, where = ""): Output {
  const { data, error } = z.safeParse(schema, given);
  if (!error) return data;
  const path = z.core.toDotPath(error.issues[0]?.path ?? []);
  throw new UserError("invalid", `${where}${path || "it"} is missing, or not as the export writes it.`);
}

export function attached(name: string | null | undefined, content?: string | null): string {
  return [`[Attached: ${name || "a file"}]`, content].filter(Boolean).join("\n");
}

export function paragraphs(texts: readonly (string | null | undefined)[]): string {
  return texts.filter((text) => text?.trim()).join("\n\n");
}

/**
 * The keys from a tree's root down to `current`, or else to its latest leaf: one version of a conversation that was
 * edited or answered again.
 */
export function branchTo(
  current: string | null | undefined,
  parents: ReadonlyMap<string, string | null | undefined>,
  timeOf: (key: string) => number,
): string[] {
  const inner = new Set(parents.values());
  const leaves = [...parents.keys()].filter((key) => !inner.has(key)).sort((a, b) => timeOf(a) - timeOf(b));
  const leaf = current && parents.has(current) ? current : leaves.at(-1);
  const branch = new Set<string>();
  for (let key: string | null | undefined = leaf; key && parents.has(key); key = parents.get(key)) {
    if (branch.has(key)) throw new UserError("invalid", `message "${key}" is its own ancestor.`);
    branch.add(key);
  }
  return [...branch].reverse();
}
