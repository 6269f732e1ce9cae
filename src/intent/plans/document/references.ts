// How one node takes another's output: {{output:id}} for all of it, {{output:id.field}} for a part of its JSON.
import { extractJson, stringsIn } from "../../../agent/index.ts";
import type { PlanLeaf } from "./outline.ts";

const REFERENCE = /\{\{\s*output:([^{}]{0,200})\}\}/g;

export type Outputs = (node: string) => string;

/** An output lacks the part that a later node takes from it. */
export class MissingPart extends Error {}

export function sourcesIn(value: unknown): string[] {
  return stringsIn(value).flatMap((text) =>
    Array.from(text.matchAll(REFERENCE), ([, path = ""]) => split(path)[0]),
  );
}

/** The nodes whose outputs a leaf takes. */
export function getLeafSources(leaf: PlanLeaf): string[] {
  return [...new Set(sourcesIn({ ...leaf, title: "", options: [] }))];
}

/** In one pass, so that a reference inside an output stays text. */
export function fillText(text: string, outputs: Outputs, fit = (part: string): string => part): string {
  return text.replace(REFERENCE, (_all, path: string) => {
    const value = valueAt(path, outputs);
    return fit(typeof value === "string" ? value : JSON.stringify(value));
  });
}

/** As JSON. A value that is just one reference to a field keeps that field's type. */
export function fillArguments(given: object, outputs: Outputs): string {
  const filled = JSON.parse(JSON.stringify(given), (_key, value: unknown) => {
    if (typeof value !== "string") return value;
    const [first] = value.matchAll(REFERENCE);
    return first?.[0] === value ? valueAt(first[1] ?? "", outputs) : fillText(value, outputs);
  });
  return JSON.stringify(filled);
}

function split(path: string): [node: string, ...fields: string[]] {
  return path.trim().split(".") as [string, ...string[]];
}

function valueAt(path: string, outputs: Outputs): unknown {
  const [node, ...fields] = split(path);
  if (fields.length === 0) return outputs(node);
  return fields.reduce(
    (value, field) => {
      if (typeof value === "object" && value !== null && Object.hasOwn(value, field))
        return (value as Record<string, unknown>)[field];
      throw new MissingPart(`The output of ${node} has no ${fields.join(".")}.`);
    },
    extractJson(outputs(node)),
  );
}
