// What a request demands of its answer, and the model that keeps to it.
import {
  type AnswerFormat,
  asSchema,
  extractJson,
  inlineReferences,
  type Model,
  type ModelAnswer,
  ModelError,
  type ModelRequest,
  RequestRefused,
  type ToolDescription,
} from "../../agent/index.ts";
import { clipToTokens } from "../../cortex/index.ts";

export interface ClientTool {
  name: string;
  description: string;
  schema: object;
}

export interface JsonFormat {
  /** With none, any JSON will do. */
  format?: AnswerFormat;
}

export interface AnswerRules {
  /** Those that `tool_choice` allows. */
  tools: ClientTool[];
  mustCall: boolean;
  parallel: boolean;
  json: JsonFormat | undefined;
}

const FAULT_TOKENS = 300;
const QUESTION_TOKENS = 2000;
/** Providers take no more in one request. */
const MAX_DESCRIBED_TOOLS = 128;

export function hasRules({ tools, json }: AnswerRules): boolean {
  return tools.length > 0 || json !== undefined;
}

/** `tools` are the client's. They are always described in full, since it chose them for this very request. */
export function withRules(
  model: Model,
  { mustCall, json }: AnswerRules,
  tools: readonly ToolDescription[],
): Model {
  return (request) => {
    if (mustCall) return forceCall(model, { ...request, tools });
    const own = request.tools.filter(({ name }) => !tools.some((tool) => tool.name === name));
    const offering = { ...request, tools: [...own.slice(0, MAX_DESCRIBED_TOOLS - tools.length), ...tools] };
    return json ? answerInJson(model, offering, json) : model(offering);
  };
}

/** Some providers refuse to force a call, and some ignore the demand, so a second try only asks for one. */
async function forceCall(model: Model, request: ModelRequest): Promise<ModelAnswer> {
  const names = request.tools.map(({ name }) => name);
  const demand = `Do not answer in words. Call ${names.length > 1 ? "one of your tools" : names[0]} now.`;
  const silent = { ...request, system: `${request.system}\n\n${demand}`, onText() {}, onReset() {} };
  const obeying = (answer: ModelAnswer): ModelAnswer | undefined => {
    const calls = answer.reply.calls.filter(({ name }) => names.includes(name));
    return calls.length > 0 ? { ...answer, reply: { ...answer.reply, calls } } : undefined;
  };
  const first = await model({ ...silent, mustCall: true }).then(obeying, (error: unknown) => {
    if (error instanceof RequestRefused) return undefined;
    throw error;
  });
  const answer = first ?? obeying(await model(silent));
  if (answer) return answer;
  throw new ModelError("The model did not make the call that tool_choice demands.");
}

/**
 * Nothing is streamed until the JSON is whole and checked, and what the model says beside its calls is dropped.
 * Many providers cannot hold an answer to a schema while they offer tools, so one that fails is rewritten with none.
 */
async function answerInJson(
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

async function checkJson(text: string, schema?: object): Promise<{ json?: string; fault?: string }> {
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
