// What an OpenAI client sends, and what Dormouse takes from it.
import { z } from "zod";
import { UserError } from "../../platform/index.ts";
import type { AnswerRules, ClientTool, JsonFormat } from "./rules.ts";

/** A message needs some text, and one that is only a picture has none. */
const NO_WORDS = "(attached)";
/** OpenAI's own limit. */
const MAX_TOOLS = 128;
/** In characters, for a request's tools and schema together. They are stored in one row. */
const MAX_RULES_LENGTH = 300_000;

const Part = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("refusal") }),
    z.object({ type: z.literal("image_url"), image_url: z.object({ url: z.string() }) }),
    z.object({
      type: z.literal("file"),
      file: z.object({ file_data: z.string(), filename: z.string().max(200).optional() }),
    }),
  ],
  "must be text, image_url or file",
);

const Call = z.object({
  id: z.string().max(500),
  function: z.object({ name: z.string().max(500), arguments: z.string().nullish() }).optional(),
});

const ClientMessage = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z.preprocess(
    (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content),
    z.array(Part, "must be a text or a list of parts").nullish(),
  ),
  tool_calls: z.array(Call).max(MAX_TOOLS).nullish(),
  tool_call_id: z.string().nullish(),
});
type ClientMessage = z.infer<typeof ClientMessage>;

const JsonSchema = z.looseObject({}, "must be a JSON Schema");

const FunctionTool = z.object({
  name: z.string().regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, _ or -"),
  description: z.string().nullish(),
  parameters: JsonSchema.nullish(),
});

const Named = z.object({ function: z.object({ name: z.string() }) });

const ToolChoice = z.union(
  [
    z.enum(["auto", "none", "required"]),
    Named,
    z.object({ allowed_tools: z.object({ mode: z.enum(["auto", "required"]), tools: z.array(Named) }) }),
  ],
  'must be "auto", "none", "required", a function or allowed_tools',
);

const ResponseFormat = z.object({
  type: z.string(),
  json_schema: z
    .object({ name: z.string().nullish(), schema: JsonSchema.nullish(), strict: z.boolean().nullish() })
    .nullish(),
});

export const CompletionRequest = z.object({
  model: z.string().describe("An agent or a team"),
  messages: z.array(ClientMessage).min(1),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.literal(1, "must be 1, since an agent answers once").nullish(),
  tools: z
    .array(z.object({ function: FunctionTool.optional() }))
    .max(MAX_TOOLS, `can have at most ${MAX_TOOLS} tools`)
    .nullish()
    .describe("Functions that the client runs. Other kinds are ignored"),
  tool_choice: ToolChoice.nullish(),
  parallel_tool_calls: z.boolean().nullish(),
  response_format: ResponseFormat.nullish(),
});

export type CompletionRequest = z.infer<typeof CompletionRequest>;

export interface ChatLine {
  role: "user" | "assistant";
  text: string;
}

export interface Attached {
  name: string | undefined;
  dataUrl: string;
}

/** A call that the client was given, with the result that it sends back. */
export interface ReturnedCall {
  id: string;
  name: string;
  arguments: string;
  result: string | undefined;
}

export interface ParsedRequest {
  /** What the client says was said before. */
  history: ChatLine[];
  question: string;
  attached: Attached[];
  instructions: string;
  /** The calls of each answer since the question. If there are any, the request goes on from their results. */
  rounds: ReturnedCall[][];
  /** The calls of the answer right before the question, which that question interrupts. */
  interrupted: ReturnedCall[];
  rules: AnswerRules;
}

export function parseRequest(request: CompletionRequest): ParsedRequest {
  const { messages } = request;
  const said = messages.filter((message) => !isInstruction(message));
  const position = said.findLastIndex(({ role }) => role === "user");
  const question = said[position];
  if (!question || !["user", "tool"].includes(said.at(-1)?.role ?? ""))
    throw new UserError("invalid", "messages: the last one must be the user's, or a tool's result after it.");
  if (getMessageText(question) === "")
    throw new UserError("invalid", "messages: the user's last one is empty.");
  const [before, after] = [said.slice(0, position), said.slice(position + 1)];
  const rounds = splitRounds(after);
  if (after.length > 0) checkResults(after, rounds.at(-1) ?? []);
  return {
    history: linesIn(before),
    question: getMessageText(question),
    attached: attachedTo(question),
    instructions: messages.filter(isInstruction).map(getMessageText).filter(Boolean).join("\n\n"),
    rounds: rounds.filter((round) => round.length > 0),
    interrupted: splitRounds(before).at(-1) ?? [],
    rules: rulesIn(request),
  };
}

function isInstruction({ role }: ClientMessage): boolean {
  return role === "system" || role === "developer";
}

function linesIn(messages: readonly ClientMessage[]): ChatLine[] {
  return messages.flatMap((message) => {
    const { role } = message;
    const text = getMessageText(message);
    return text && (role === "user" || role === "assistant") ? [{ role, text }] : [];
  });
}

/** One list for each assistant message. Some clients use the same ids again in each. */
function splitRounds(messages: readonly ClientMessage[]): ReturnedCall[][] {
  const rounds: ReturnedCall[][] = [];
  for (const message of messages) {
    if (message.role === "assistant") rounds.push((message.tool_calls ?? []).map(unanswered));
    if (message.role !== "tool") continue;
    const call = rounds.at(-1)?.find(({ id, result }) => id === message.tool_call_id && result === undefined);
    if (call) call.result = getMessageText(message);
  }
  return rounds;
}

function unanswered({ id, function: called }: z.infer<typeof Call>): ReturnedCall {
  return { id, name: called?.name ?? "", arguments: called?.arguments ?? "{}", result: undefined };
}

function checkResults(messages: readonly ClientMessage[], calls: readonly ReturnedCall[]): void {
  const results = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const stray = results.find(({ tool_call_id }) => !calls.some(({ id }) => id === tool_call_id));
  if (stray)
    throw new UserError("invalid", "messages: a tool_call_id is not among the tool_calls before it.");
  const missing = calls.find(({ result }) => result === undefined);
  if (missing) throw new UserError("invalid", `messages: the call "${missing.id}" has no tool message.`);
}

function rulesIn(request: CompletionRequest): AnswerRules {
  const { tool_choice: choice, response_format: format } = request;
  const all = (request.tools ?? []).flatMap((tool): ClientTool[] => {
    if (!tool.function) return [];
    const { name, description, parameters } = tool.function;
    return [
      { name, description: description ?? "", schema: parameters ?? { type: "object", properties: {} } },
    ];
  });
  const names = all.map(({ name }) => name);
  const twice = names.find((name, position) => names.indexOf(name) < position);
  if (twice) throw new UserError("invalid", `tools: two are named "${twice}".`);

  const { chosen = names, mustCall } = readChoice(choice ?? "auto");
  const unknown = chosen.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UserError("invalid", `tool_choice: there is no "${unknown}" in tools.`);
  if (mustCall && chosen.length === 0)
    throw new UserError("invalid", "tool_choice: there are no tools to call.");

  const rules = {
    tools: all.filter(({ name }) => chosen.includes(name)),
    mustCall,
    parallel: request.parallel_tool_calls !== false,
    json: format?.type.startsWith("json") ? readFormat(format) : undefined,
  };
  if (JSON.stringify(rules).length > MAX_RULES_LENGTH)
    throw new UserError(
      "too_large",
      `tools and response_format can have ${MAX_RULES_LENGTH} characters in all.`,
    );
  return rules;
}

function readChoice(choice: z.infer<typeof ToolChoice>): { chosen?: string[]; mustCall: boolean } {
  if (choice === "none") return { chosen: [], mustCall: false };
  if (typeof choice === "string") return { mustCall: choice === "required" };
  if ("function" in choice) return { chosen: [choice.function.name], mustCall: true };
  const { mode, tools } = choice.allowed_tools;
  return { chosen: tools.map((tool) => tool.function.name), mustCall: mode === "required" };
}

function readFormat({ json_schema: given }: z.infer<typeof ResponseFormat>): JsonFormat {
  if (!given?.schema) return {};
  const name = given.name?.replace(/[^\w-]/g, "_").slice(0, 64) || "answer";
  return { format: { name, schema: given.schema, strict: given.strict === true } };
}

function getMessageText(message: ClientMessage): string {
  const text = (message.content ?? []).flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
  return /\S/.test(text) ? text : attachedTo(message).length > 0 ? NO_WORDS : "";
}

function attachedTo({ content }: ClientMessage): Attached[] {
  return (content ?? []).flatMap((part) => {
    if (part.type === "image_url") return { name: undefined, dataUrl: part.image_url.url };
    return part.type === "file" ? { name: part.file.filename, dataUrl: part.file.file_data } : [];
  });
}
