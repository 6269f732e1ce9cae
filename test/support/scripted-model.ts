/**
 * An OpenAI-compatible model that follows scripts. A script gets the request and returns a Response, or
 * yields text and `call(...)`s, or raw `{ choices }` chunks, after which it must supply its own ending.
 * With no script it echoes, and obeys a message of the form `use <tool> <json>`.
 */
export function scriptedModel() {
  return scripted(
    obey,
    scripted(() => ["{}"]),
  );
}

function scripted(unscripted, cheap) {
  const requests = [];
  const scripts = new Map();

  return {
    /** The same again, for requests that name the model "cheap". With no script it finds nothing. */
    cheap,
    /** Answers messages that hold `marker` with `script`. A final `$` stands for the end of the message. */
    on: (marker, script) => scripts.set(marker, script),
    /** The requests made for messages that hold `marker`. */
    requests: (marker = "") => requests.filter(({ question }) => question.includes(marker)),
    async fetch(incoming) {
      if (/\/(responses|messages)$/.test(incoming.url)) return new Response("Not found", { status: 404 });
      const body = await incoming.clone().json();
      if (cheap && body.model === "cheap") return cheap.fetch(incoming);
      const start = body.messages.findLastIndex(({ role }) => role === "user");
      const { content } = body.messages[start];
      const context = body.messages.findLast((message) => `${message.content}`.startsWith("<context>"));
      const request = {
        ...body,
        headers: Object.fromEntries(incoming.headers),
        question: content[0]?.text ?? content,
        results: body.messages
          .slice(start)
          .filter(({ role }) => role === "tool")
          .map(({ content }) => content),
        /** What Dormouse itself tells the model: the system prompt, and the turn's context. */
        told: [body.messages[0].content, context?.content].filter(Boolean).join("\n\n"),
        /** The other messages. */
        talk: body.messages.slice(1).filter((message) => message !== context),
        prompt: JSON.stringify(body.messages),
      };
      requests.push(request);
      const [, script = unscripted] =
        [...scripts].find(([marker]) => `${request.question}$`.includes(marker)) ?? [];
      const answer = await script(request);
      if (answer instanceof Response) return answer;
      return new Response(ReadableStream.from(frames(answer)), {
        headers: { "Content-Type": "text/event-stream" },
      });
    },
  };
}

export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

export const call = (name, input) => ({
  name,
  arguments: typeof input === "string" ? input : JSON.stringify(input),
});

/** An error status. Unless `headers` say otherwise it asks for no wait, which keeps retries quick. */
export const refuse = (status, message, headers = { "Retry-After": "0" }) =>
  Response.json({ error: { message } }, { status, headers });

export const never = () => new Promise(() => {});

function* obey({ question, results }) {
  const [, name, input] = /use ([\w-]+) (\{.*\})/s.exec(question) ?? [];
  if (!name) yield* ["Echo: ", question];
  else if (results.length === 0) yield call(name, input);
  else yield `Tool said: ${results.at(-1)}`;
}

async function* frames(parts) {
  const frame = (data) =>
    new TextEncoder().encode(`data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`);
  let calls = 0;
  let raw = false;
  for await (const part of parts) {
    if (typeof part === "string") yield frame(chunk({ content: part }));
    else if (part.name)
      yield frame(chunk({ tool_calls: [{ index: calls++, id: crypto.randomUUID(), function: part }] }));
    else {
      raw = true;
      yield frame(part);
    }
  }
  if (raw) return;
  yield frame(chunk({}, calls > 0 ? "tool_calls" : "stop"));
  yield frame("[DONE]");
}
