import { createHash } from "node:crypto";

export const thinking = (words = "") => ({ type: "thinking", thinking: words });
export const text = (words) => ({ type: "text", text: words });
export const toolUse = (name, input) => ({
  type: "tool_use",
  id: `toolu_${crypto.randomUUID()}`,
  name,
  input,
});

export const failure = (status, type, message, more) =>
  Response.json(
    { type: "error", error: { type, message, ...more } },
    { status, headers: { "Retry-After": "0" } },
  );

const FIELDS = [
  "model",
  "max_tokens",
  "system",
  "messages",
  "tools",
  "tool_choice",
  "thinking",
  "output_config",
  "stream",
];
const LOOKBACK_BLOCKS = 20;

/**
 * Anthropic's Messages API, which refuses what its docs say it refuses. It caches up to each mark, at four characters
 * a token, and signs thinking over all that came before it. A script gets the request, and returns a Response or the
 * reply's blocks, after which may come `{ stop_reason }` or `{ error }`.
 */
export function anthropicApi() {
  const cache = new Set();
  const api = {
    requests: [],
    /** The requests that it refused as malformed. */
    faults: [],
    script: () => [text("Hi.")],
    async fetch(incoming) {
      const body = await incoming.json();
      const request = {
        ...body,
        path: new URL(incoming.url).pathname,
        headers: Object.fromEntries(incoming.headers),
      };
      api.requests.push(request);
      if (request.path !== "/v1/messages") return failure(404, "not_found_error", "Not found");
      const blocks = blocksIn(body);
      const fault = request.headers["anthropic-version"]
        ? faultIn(body, blocks)
        : "anthropic-version: header is required";
      if (fault) api.faults.push(fault);
      const answer = fault ? failure(400, "invalid_request_error", fault) : await api.script(request);
      if (answer instanceof Response) return answer;
      request.usage = useCache(cache, blocks);
      const frames = [...eventsFor(answer, request.usage, sign(blocks))].map(
        (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
      );
      return new Response(frames.join(""), { headers: { "Content-Type": "text/event-stream" } });
    },
  };
  return api;
}

/** The blocks of some type in a request's messages. */
export const blocksOfType = ({ messages }, wanted) =>
  messages.flatMap(({ content }) => content).filter(({ type }) => type === wanted);

const blocksIn = ({ tools = [], system = [], messages }) => [
  ...tools,
  ...system,
  ...messages.flatMap(({ role, content }) => content.map((block) => ({ role, ...block }))),
];
const serialise = (blocks) => JSON.stringify(blocks.map(({ cache_control: _, ...block }) => block));
const sign = (blocks) => createHash("sha256").update(serialise(blocks)).digest("base64");

function faultIn(body, blocks) {
  const { messages, tools = [], output_config, model } = body;
  const unknown = Object.keys(body).find((key) => !FIELDS.includes(key));
  if (unknown) return `${unknown}: Extra inputs are not permitted`;
  if (body.thinking?.type === "adaptive" && /4-5/.test(model))
    return "adaptive thinking is not supported on this model";
  if (body.tool_choice && (body.thinking || /5-6/.test(model)))
    return 'tool_choice: type "any" is not supported';
  if (messages[0].role !== "user") return 'messages: first message must use the "user" role';
  if (messages.at(-1).role !== "user") return "This model does not support assistant message prefill.";
  if (blocks.filter((block) => block.cache_control).length > 4)
    return "A maximum of 4 blocks with cache_control may be provided.";
  if (blocks.some((block) => block.type === "text" && !block.text.trim()))
    return "text content blocks must contain non-whitespace text";
  if (blocks.some(({ type, id, name }) => type === "tool_use" && !/^[\w-]+ [\w-]+$/.test(`${id} ${name}`)))
    return "tool_use: String should match pattern";
  if (tools.some(({ input_schema: top }) => top.type !== "object" || top.anyOf || top.oneOf || top.allOf))
    return "input_schema does not support oneOf, allOf, or anyOf at the top level";
  if (/"(minimum|maximum|maxLength|maxItems)":/.test(JSON.stringify(output_config ?? {})))
    return "output_config.format.schema: property is not supported";
  let before = blocksIn({ ...body, messages: [] });
  for (const [n, message] of messages.entries()) {
    const ids = message.content.flatMap((block) => (block.type === "tool_use" ? block.id : []));
    const answered = messages[n + 1]?.content.slice(0, ids.length).map((block) => block.tool_use_id) ?? [];
    if (`${ids}` !== `${answered}`)
      return `messages.${n}: tool_use ids were found without tool_result blocks immediately after`;
    if (message.content.some(({ type, signature }) => type === "thinking" && signature !== sign(before)))
      return `messages.${n}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`;
    before = [...before, ...blocksIn({ messages: [message] })];
  }
  return undefined;
}

function useCache(cache, blocks) {
  const tokens = (end) => (end ? Math.ceil(serialise(blocks.slice(0, end)).length / 4) : 0);
  const marks = blocks.flatMap((block, n) => (block.cache_control ? n + 1 : []));
  const searched = marks.flatMap((mark) =>
    Array.from({ length: Math.min(mark, LOOKBACK_BLOCKS) }, (_, n) => mark - n),
  );
  const read = tokens(Math.max(0, ...searched.filter((end) => cache.has(sign(blocks.slice(0, end))))));
  for (const mark of marks) cache.add(sign(blocks.slice(0, mark)));
  const covered = tokens(marks.at(-1));
  return {
    input_tokens: tokens(blocks.length) - covered,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: covered - read,
  };
}

function* eventsFor(answer, usage, signature) {
  const blocks = answer.filter(({ type }) => type);
  const pieces = (whole) => whole.match(/.{1,7}/gs) ?? [];
  yield {
    type: "message_start",
    message: { type: "message", content: [], usage: { ...usage, output_tokens: 1 } },
  };
  yield { type: "ping" };
  for (const [index, block] of blocks.entries()) {
    const blank = { text: { text: "" }, thinking: { thinking: "", signature: "" }, tool_use: { input: {} } }[
      block.type
    ];
    const delta = (type, field) => (piece) => ({
      type: "content_block_delta",
      index,
      delta: { type, [field]: piece },
    });
    yield { type: "content_block_start", index, content_block: { ...block, ...blank } };
    yield* pieces(block.text ?? "").map(delta("text_delta", "text"));
    yield* pieces(block.thinking ?? "").map(delta("thinking_delta", "thinking"));
    if (block.type === "thinking") yield delta("signature_delta", "signature")(signature);
    if (block.input)
      yield* pieces(JSON.stringify(block.input).replace(/^{}$/, "")).map(
        delta("input_json_delta", "partial_json"),
      );
    yield { type: "content_block_stop", index };
  }
  const usual = blocks.some(({ type }) => type === "tool_use") ? "tool_use" : "end_turn";
  const { error, stop_reason = usual } = answer[blocks.length] ?? {};
  if (error) return yield { type: "error", error };
  yield { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 40 } };
  yield { type: "message_stop" };
}
