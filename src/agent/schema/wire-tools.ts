// Tools and answer formats as each provider takes them. Arguments are still checked against the whole schema.
import type { AnswerFormat } from "../model.ts";
import { getToolSchema, type ToolDescription } from "../tool.ts";
import { flattenAlternatives, hasCombinator } from "./combine.ts";
import { compactSchema } from "./compact.ts";
import { inlineReferences, refersOnlyToDefinitions } from "./references.ts";
import { type SchemaSubset, toSubset, withPlainArguments } from "./subset.ts";
import { asList, asSchema, filterKeywords, mapDeep, type Schema } from "./walk.ts";

interface Style {
  /** Keywords that are left out. */
  refused?: readonly string[];
  /** It knows only these keywords in a tool's schema. */
  subset?: SchemaSubset;
  /** The subset holds for an answer's schema too. */
  subsetInFormats?: boolean;
  /** Keywords that are left out of an answer's schema only. */
  refusedInFormats?: readonly string[];
  /** It refuses an object schema with no properties. */
  omitEmptyParameters?: boolean;
  /** Each argument needs exactly one type, and a description. */
  plainArguments?: boolean;
}

/** llama.cpp, and the servers built on it, compile these into a grammar and refuse the request if that fails. */
const GRAMMAR_KEYWORDS = ["maxLength", "maxItems", "pattern"];

const STYLES = {
  full: {},
  anthropic: {
    refusedInFormats: [
      ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
      ...["minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems"],
    ],
  },
  grammar: { refused: GRAMMAR_KEYWORDS },
  gemini: {
    subset: {
      constraints: ["minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "pattern"],
      typed: true,
    },
    subsetInFormats: true,
    omitEmptyParameters: true,
  },
  ollama: { refused: GRAMMAR_KEYWORDS, subset: { constraints: [] } },
  "workers-ai": { refused: GRAMMAR_KEYWORDS, subset: { constraints: [] }, plainArguments: true },
} satisfies Record<string, Style>;

export type SchemaStyle = keyof typeof STYLES;

export interface WireTool {
  name: string;
  description: string;
  parameters?: Schema;
}

interface Rewritten {
  parameters: Schema;
  /** Which arguments go together, if the schema had alternatives. */
  choices: string[];
}

const rewritten = new WeakMap<object, Map<SchemaStyle, Rewritten>>();

export function toWireTool(tool: ToolDescription, styleName: SchemaStyle): WireTool {
  const style: Style = STYLES[styleName];
  const schema = getToolSchema(tool) as Schema;
  const { parameters, choices } = rewritten
    .getOrInsertComputed(schema, () => new Map())
    .getOrInsertComputed(styleName, () => rewrite(schema, style));
  // Not in the schema's own description, which Ollama drops.
  const advice = choices.length > 1 ? `\nGive one of: ${choices.join("; ")}` : "";
  const omitted = style.omitEmptyParameters && !hasParameters(tool);
  return { name: tool.name, description: tool.description + advice, ...(!omitted && { parameters }) };
}

/** It is not compacted, since a provider enforces what a model would only read. */
export function toWireFormat(
  { schema, ...format }: AnswerFormat,
  styleName: SchemaStyle,
): AnswerFormat & { schema: Schema } {
  const { refused = [], refusedInFormats = [], subset, subsetInFormats }: Style = STYLES[styleName];
  const accepted = without(["$schema", "default", ...refused, ...refusedInFormats], schema as Schema);
  const known = subset && subsetInFormats ? toSubset(inlineReferences(accepted), subset) : accepted;
  return { ...format, schema: known };
}

/** The schema of each of a tool's arguments, by name. */
export function argumentSchemas(tool: ToolDescription): Schema {
  return asSchema(toWireTool(tool, "full").parameters?.properties);
}

export function hasParameters(tool: ToolDescription): boolean {
  return Object.keys(argumentSchemas(tool)).length > 0;
}

function rewrite(schema: Schema, { refused = [], subset, plainArguments }: Style): Rewritten {
  const keepsReferences = !subset && !hasCombinator(schema) && refersOnlyToDefinitions(schema);
  const { object, choices } = flattenAlternatives(keepsReferences ? schema : inlineReferences(schema));
  // OpenAI refuses these at the top too.
  const { not: _not, enum: _enum, const: _const, ...top } = object;
  const accepted = without(refused, compactSchema({ ...top, type: "object" }));
  const known = subset ? toSubset(accepted, subset) : accepted;
  const parameters = { ...known, properties: asSchema(known.properties) };
  return { parameters: plainArguments ? withPlainArguments(parameters) : parameters, choices };
}

function without(refused: readonly string[], schema: Schema): Schema {
  return mapDeep(schema, (part) => ({
    ...filterKeywords(part, (keyword) => !refused.includes(keyword)),
    // OpenAI refuses an array that does not say what it holds.
    ...(asList(part.type).includes("array") && !part.items && { items: {} }),
  }));
}
