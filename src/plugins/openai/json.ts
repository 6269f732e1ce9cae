// Answers that a program will parse.
import {
  asSchema,
  extractJson,
  inlineReferences,
  type Model,
  type ModelAnswer,
  ModelError,
  type ModelRequest,
} from "../../agent/index.ts";
import { clipToTokens } from "../../cortex/index.ts";
import type { JsonFormat } from "./rules.ts";

const FAULT_TOKENS = 300;
const QUESTION_TOKENS = 2000;

/**
 * Nothing is streamed until the JSON is whole and checked, and what the model says beside its calls is dropped.
 * Many providers cannot hold an answer to a schema while they offer tools, so one that fails is rewritten with none.
 */
export async function answerInJson(
  model: Model,
  request: ModelRequest,
  { format }: JsonFormat,
): Promise<ModelAnswer> {
  const shape = format ? ` It must follow this JSON Schema: ${JSON.stringify(format.schema)}` : "";
  const demand = `Your final answer must be JSON alone, in no code fence.${shape}`;
  const ask = (changes: Partial<ModelRequest>): Promise<ModelAnswer> => {
    const asked = { ...request, ...changes, onText() {}, onReset() {} };
    return model({ ...asked, ...(format && asked.tools.length === 0 && { format }) });
  };
  const give = (answer: ModelAnswer, text: string): ModelAnswer => {
    if (text) request.onText(text);
    return { ...answer, reply: { ...answer.reply, text, notes: undefined } };
  };

  const first = await ask({ system: `${request.system}\n\n${demand}` });
  if (first.reply.calls.length > 0) return give(first, "");
  if (first.cutOff) return give(first, first.reply.text);
  const draft = await checkJson(first.reply.text, format?.schema);
  if (draft.json && !draft.fault) return give(first, draft.json);

  const question = request.entries.findLast(({ role }) => role === "user")?.text ?? "";
  const text = `Question:\n${clipToTokens(question, QUESTION_TOKENS)}\n\nAnswer:\n${first.reply.text}\n\nWhat is wrong: ${draft.fault}`;
  const system = `Rewrite an answer in the form that a program needs, and keep what it says. ${demand}`;
  const second = await ask({ system, entries: [{ role: "user", text }], tools: [], cache: undefined });
  const { json = draft.json, fault } = await checkJson(second.reply.text, format?.schema);
  // Without `strict`, the protocol promises only JSON.
  if (json && !(fault && format?.strict)) return give(first, json);
  throw new ModelError(`The model did not give the JSON that response_format asks for. ${fault}`);
}

/** The JSON of a text that is nothing else, or is one code fence around it. It is left as it was written. */
export function unfencedJson(text: string): string | undefined {
  const bare = text
    .trim()
    .replace(/^```(?:json[5c]?)?(.*)```$/is, "$1")
    .trim();
  try {
    JSON.parse(bare);
    return bare;
  } catch {
    return undefined;
  }
}

async function checkJson(
  text: string,
  schema: object | undefined,
): Promise<{ json?: string; fault?: string }> {
  const json = unfencedJson(text) ?? findJson(text);
  if (!json) return { fault: "It is not JSON." };
  const value: unknown = JSON.parse(json);
  if (!schema)
    return typeof value === "object" && value !== null ? { json } : { fault: "It is not a JSON object." };
  const { findSchemaProblem } = await import("../../agent/schema/validate.ts");
  const fault = findSchemaProblem(value, inlineReferences(asSchema(schema)));
  return fault ? { json, fault: clipToTokens(fault, FAULT_TOKENS) } : { json };
}

/** In a text that has words around it. */
function findJson(text: string): string | undefined {
  const fenced = text.slice(text.indexOf("```"), text.lastIndexOf("```") + 3);
  return unfencedJson(fenced) ?? JSON.stringify(extractJson(text));
}
