// Reading tool calls that a model wrote into its text.
import { z } from "zod";
import type { ModelRequest } from "../../model.ts";
import { asList, asSchema } from "../../schema/walk.ts";
import { argumentSchemas } from "../../schema/wire-tools.ts";
import type { ToolDescription } from "../../tool.ts";
import { parseArguments, type ToolCall } from "../../transcript.ts";
import { parseJson } from "../json-answer.ts";

type Call = Omit<ToolCall, "id">;

const NAME = String.raw`([\w.-]{1,64})`;

/** Each finds a tool's name ahead of its arguments. Without one, a call is a JSON object that holds both. */
const HEADERS = [
  // Llama and Qwen
  `<function=${NAME}>`,
  // MiniMax and DeepSeek
  `invoke name="${NAME}">`,
  // GLM
  String.raw`<tool_call>\s{0,9}${NAME}(?=\s{0,9}[<{])`,
  // Mistral
  String.raw`\[TOOL_CALLS\]${NAME}(?:\[CALL_ID\]\w{1,64})?(?:\[ARGS\])?`,
  // DeepSeek
  `function<｜tool▁sep｜>${NAME}\\s{1,9}\\x60{3}json`,
  `begin｜>(?!function<)${NAME}<｜tool▁sep｜>`,
  // Kimi
  String.raw`functions\.${NAME}:\d+\s?<\|tool_call_argument_begin\|>`,
  // gpt-oss
  String.raw`to=(?:functions\.)?${NAME}[^{]{0,40}<\|message\|>`,
];
/** A model that is not stopped after its calls goes on to invent their results. */
const RESULTS = String.raw`<tool_res|<function_res|\[TOOL_RESULT`;
const NEXT = new RegExp([...HEADERS, RESULTS, String.raw`\{`].join("|"));

const CALL_END = /<\/(function|tool_call|(｜DSML｜)?invoke)>/;
const PARAMETER =
  /<(?:(?:｜DSML｜)?parameter(?:=| name=")([\w.-]+)[^<>]{0,40}>|arg_key>([\w.-]+)<\/arg_key>\s*<arg_value>)\n?(.*?)\n?(?:<\/(?:(?:｜DSML｜)?parameter|arg_value)>|(?=<parameter=)|$)/gs;
const JSON_TOKEN = /"(?:[^"\\]|\\.?)*(?:"|$)|[{}]/gs;

const Envelope = z.looseObject({});

/**
 * Tells whether a name is a tool's. That includes a tool which the request only names and has not described yet.
 * Undefined for a background call with no tools, whose answer no user is shown.
 */
export function toolNameTest(request: ModelRequest): ((name: string) => boolean) | undefined {
  const { tools, system, cache } = request;
  if (tools.length === 0 && !cache) return undefined;
  return (name) =>
    tools.some((tool) => tool.name === name) ||
    (/[a-z]_/.test(name) &&
      [system, ...tools.map((tool) => tool.description)].some((text) => text.includes(name)));
}

/** The name in JSON that has the shape of a call, even if it is broken. Empty for other JSON. */
export function bareCallName(markup: string): string {
  const name = /"(?:name|tool|function)"\s*:\s*"([\w.-]+)"/.exec(markup)?.[1] ?? "";
  return /"(arguments|parameters|args|input)"\s*:/.test(markup) ? name : "";
}

/** Empty unless every call in the markup is whole. */
export function parseTextCalls(markup: string, tools: readonly ToolDescription[]): Call[] {
  const calls: Call[] = [];
  let rest = markup;
  for (let found = NEXT.exec(rest); found; found = NEXT.exec(rest)) {
    const name = found.slice(1).find(Boolean);
    if (!name && found[0] !== "{") break;
    rest = rest.slice(found.index + (name ? found[0].length : 0)).trimStart();
    const isJson = rest.startsWith("{");
    const end = isJson ? objectEnd(rest) : rest.search(CALL_END);
    if (end < 0) return [];
    const body = rest.slice(0, end);
    rest = rest.slice(end);
    if (!name) calls.push(...unwrap(parseJson(body)));
    else calls.push({ name, arguments: isJson ? body : readParameters(body, name, tools) });
  }
  return calls.every((call) => call.name && parseArguments({ id: "", ...call })) ? calls : [];
}

function objectEnd(text: string): number {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token === "{") depth++;
    else if (token === "}" && --depth === 0) return index + 1;
  }
  return -1;
}

function unwrap(value: unknown): Call[] {
  const fields = Envelope.safeParse(value).data ?? {};
  const inner = fields.tool_calls ?? fields.tool_call ?? fields.function_call ?? fields.function;
  if (inner && typeof inner === "object") return asList(inner).flatMap(unwrap);
  const { name: named = fields.tool ?? inner, tool: _tool, function: _function, ...rest } = fields;
  const { type: _type, id: _id, ...others } = rest;
  const given = others.arguments ?? others.parameters ?? others.args ?? others.input ?? others;
  const name = typeof named === "string" ? named : "";
  return [{ name, arguments: typeof given === "string" ? given : JSON.stringify(given) }];
}

/** Values between tags have no types, so the tool's schema says which of them are text. */
function readParameters(body: string, name: string, tools: readonly ToolDescription[]): string {
  const tool = tools.find((each) => each.name === name);
  const schemas = tool ? argumentSchemas(tool) : {};
  const entries = [...body.matchAll(PARAMETER)].map(([, first, second, text = ""]) => {
    const key = first ?? second ?? "";
    const schema = asSchema(schemas[key]);
    const isText = [schema, ...asList(schema.anyOf)].some((part) =>
      asList(asSchema(part).type).includes("string"),
    );
    const value = isText
      ? undefined
      : parseJson(text.replace(/^(True|False)$/, (word) => word.toLowerCase()));
    return [key, value === undefined ? text : value];
  });
  // Something else in place of parameters must not become a call with no arguments.
  return entries.length === 0 && body.trim() ? "" : JSON.stringify(Object.fromEntries(entries));
}
