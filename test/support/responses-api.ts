import { refuse } from "./scripted-model.ts";

export const thinks = (secret) => ({ type: "reasoning", summary: [], encrypted_content: secret });
export const says = (text, phase) => ({
  type: "message",
  role: "assistant",
  phase,
  content: [{ type: "output_text", text }],
});
export const calls = (call_id, name, input) => ({
  type: "function_call",
  call_id,
  name,
  arguments: JSON.stringify(input),
});

/**
 * A model that calls tools only through the Responses API, and refuses what real servers are known to. A script gets
 * the request, and returns a Response or the output's items, after which may come the fields that end the response.
 * A call that is `atOnce` has no deltas, and the stream stops in one that is `unfinished`.
 */
export function responsesApi() {
  const api = {
    requests: [],
    script: () => [says("Hi.")],
    async fetch(incoming) {
      const body = await incoming.json();
      const path = new URL(incoming.url).pathname;
      api.requests.push({ path, ...body });
      if (path !== "/v1/responses")
        return refuse(400, "Function tools are not supported here. Use /v1/responses.");
      const fault = faultIn(body);
      const answer = fault ? refuse(400, fault) : api.script(body);
      if (answer instanceof Response) return answer;
      const frames = [...eventsOf(answer)].map(
        (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
      );
      return new Response(frames.join(""), { headers: { "Content-Type": "text/event-stream" } });
    },
  };
  return api;
}

const FIELDS = ["model", "store", "stream", "text", "prompt_cache_key", "prompt_cache_options"];

function faultIn({ input, tools = [], max_output_tokens, ...rest }) {
  const unknown = Object.keys(rest).find((key) => !FIELDS.includes(key));
  const idsOf = (kind) => input.filter(({ type }) => type === kind).map(({ call_id }) => call_id);
  if (unknown) return `Unknown parameter: '${unknown}'.`;
  if (input.some(({ role, content }) => role === "assistant" && typeof content !== "string"))
    return "Invalid value: 'input_text'. Supported values are: 'output_text' and 'refusal'.";
  if (max_output_tokens < 16) return "Invalid 'max_output_tokens': below the minimum of 16.";
  if (tools.some(({ name }) => !name)) return "Missing required parameter: 'tools[0].name'.";
  if (input.some(({ type }) => !type)) return "Cannot determine type of 'item'";
  if (input.some(({ id }) => id)) return "Items are not persisted when `store` is set to false.";
  if (`${idsOf("function_call")}` !== `${idsOf("function_call_output")}`) return "No tool output found.";
  return undefined;
}

function* eventsOf(answer) {
  const items = answer.filter(({ type }) => type && type !== "error");
  yield { type: "response.created", response: { status: "in_progress", error: null } };
  for (const [output_index, { atOnce, unfinished, ...given }] of items.entries()) {
    const item = { id: `item_${output_index}`, ...given };
    const begun = { ...item, content: [], arguments: "", encrypted_content: "unfinished" };
    yield { type: "response.output_item.added", output_index, item: begun };
    for (const delta of item.content?.[0].text.split(/(?<= )/) ?? [])
      yield { type: "response.output_text.delta", output_index, delta };
    for (const delta of (!atOnce && item.arguments?.match(/.{1,8}/gs)) || [])
      yield { type: "response.function_call_arguments.delta", output_index, delta };
    if (unfinished) return;
    yield { type: "response.output_item.done", output_index, item };
  }
  const ending = answer[items.length];
  if (ending?.type) return yield ending;
  const usage = { input_tokens: 100, output_tokens: 40, total_tokens: 140 };
  const response = {
    status: "completed",
    error: null,
    incomplete_details: null,
    output: items,
    usage,
    ...ending,
  };
  if (response.status) yield { type: `response.${response.status}`, response };
}
