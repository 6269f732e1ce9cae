import { text } from "node:stream/consumers";
import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { AgentConfig } from "../../actor/interfaces/agent.ts";
import { AUTO, allAgents, displayNameOf } from "../../actor/config/agents.ts";
import { checkCommand } from "../../actor/commands/check-scope.ts";
import type { Credential } from "../../actor/account/credential.ts";
import { onRefusalOf } from "../../actor/http/revocations.ts";
import { stopTurn } from "../../actor/turn/end-turn.ts";
import { endpoint, invalidInput, Raw, Upload } from "../../actor/http/endpoint.ts";
import { carried } from "../../actor/interfaces/table-policy.ts";
import { IdempotencyHeaders } from "../../actor/http/idempotency.ts";
import { MAX_VALUES } from "../../platform/json-limits.ts";
import type { Equipment, TurnContext } from "../../actor/interfaces/tool.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { isCommand } from "../../actor/inbox/receive.ts";
import type { UploadTerms } from "../../actor/interfaces/http.ts";
import { uploaded } from "../../actor/http/upload.ts";
import { shortId } from "../../platform/hash.ts";
import { Refusal } from "../../platform/errors.ts";
import { estimateTokens } from "../../cortex/tokens.ts";
import { ask } from "./ask.ts";
import { toActorTools } from "./client-tools.ts";
import { isClients } from "./conversation.ts";
import { clientCopyForgetter } from "./forgotten.ts";
import { instructionForgetter, readInstructions } from "./instructions.ts";
import { resumption, watchReply } from "./reply.ts";
import { type Asked, askedIn, CompletionRequest } from "./request.ts";
import { type Completion, streamedResponse, wholeResponse } from "./response.ts";
import { withRules } from "./rules.ts";
import { clientInstructions, forgottenTexts } from "./tables.ts";
import { answerTask } from "./task.ts";
import { isClientTask, withTaskAsQuestion } from "./task-detection.ts";
import { announceUsage, tallied } from "./usage.ts";

const REQUEST: UploadTerms = {
  type: "application/json",
  schema: CompletionRequest,
  maxBytes: 10 * 2 ** 20,
  maxValues: MAX_VALUES,
  advice: "Send fewer or smaller images.",
};

const Model = z.object({
  id: z.string(),
  object: z.literal("model"),
  name: z.string(),
  created: z.int(),
  owned_by: z.string(),
});

const completions = endpoint({
  method: "post",
  path: "/v1/chat/completions",
  summary: "Talk to an agent in OpenAI's protocol, streaming or not",
scope: "chat",
  headers: IdempotencyHeaders.extend({
    "x-stainless-retry-count": z.string().optional().describe("OpenAI's clients send it"),
  }),
  body: Upload,
  upload: REQUEST,
  response: Raw,
  async run(actor, { body, headers, credential }) {
    const request = parse(await text(uploaded(body, REQUEST)));
    const { id: model } = requireModel(actor, request.model);
    const asked = askedIn(withTaskAsQuestion(request));
    const prompt = [asked.instructions, ...asked.history.map((line) => line.text), asked.question];
    const isRetry = Number(headers["x-stainless-retry-count"]) > 0;
    const completion: Completion = {
      ...(isClientTask(asked)
        ? await startTask(actor, asked)
        : await startTurn(actor, model, asked, { credential, isRetry, key: headers["idempotency-key"] })),
      model,
      promptTokens: prompt.reduce((tokens, each) => tokens + estimateTokens(each), 0),
      onRefusal: onRefusalOf(actor, credential),
      abandon: (run) => void (run && stopTurn(actor, run)),
    };
    if (!request.stream) return wholeResponse(completion);
    return streamedResponse(completion, request.stream_options?.include_usage === true);
  },
});

type Source = Pick<Completion, "id" | "watch">;

async function startTask(actor: Actor, asked: Asked): Promise<Source> {
  const reply = await answerTask(actor, asked);
  return { id: shortId("task"), watch: (_signal, listen) => listen(reply) };
}

async function startTurn(
  actor: Actor,
  agent: string,
  asked: Asked,
  {
    credential,
    isRetry,
    key,
  }: { credential: Credential | undefined; isRetry: boolean; key: string | undefined },
): Promise<Source> {
  const isNew = asked.rounds.length === 0;
  if (isNew) checkCommand(actor, credential, asked.question);
  const next = isNew && isCommand(actor, { text: asked.question }) ? resumption(actor.db) : undefined;
  const json = asked.rules.json !== undefined;
  const answering = await ask(actor, agent, asked, isRetry, key);
  return {
    id: answering.run,
    watch: (signal, listen) => watchReply(actor, { ...answering, next, json }, signal, listen),
  };
}

function equip({ actor, conversation, run, job }: TurnContext): Equipment | undefined {
  if (!isClients(conversation)) return undefined;
  const { text: instructions, rules: latest } = readInstructions(actor.db, conversation.key);
  // A turn that follows an approval goes on with the request's work. One typed in the web app has no client to call.
  const rules = latest && (latest.run === run.id || job !== "") ? latest : undefined;
  const tools = rules ? toActorTools(rules) : [];
  return {
    instructions,
    tools,
    wrapModel(model) {
      const counting = tallied(model, (usage) => announceUsage(actor, run.id, usage));
      return rules ? withRules(counting, rules, tools) : counting;
    },
  };
}

/** Lets any OpenAI client talk to an agent, with its memory and tools. */
export const openai: Plugin = {
name: "openai",
data: { tables: [carried(clientInstructions, { erase: instructionForgetter, without: ["rules"] }), carried(forgottenTexts, { erase: clientCopyForgetter })] },
on: { prepareTurn: equip },
http: {
endpoints: [
    completions,
    endpoint({
      method: "get",
      path: "/v1/models",
      summary: "List the agents and teams as models",
scope: "chat",
      response: z.object({ object: z.literal("list"), data: z.array(Model) }),
      run: (actor) => ({ object: "list" as const, data: modelsOf(actor) }),
    }),
    endpoint({
      method: "get",
      path: "/v1/models/{id}",
      summary: "Read one agent or team as a model",
scope: "chat",
      params: z.object({ id: z.string() }),
      response: Model,
      run: (actor, { params }) => requireModel(actor, params.id),
    }),
  ] },
};

/** With one agent there is nothing to pick, so `auto` works but is not listed. */
function modelsOf(actor: Actor): z.infer<typeof Model>[] {
  const agents = allAgents(actor);
  return [...agents, ...(agents.length > 1 ? [{ name: AUTO }] : [])].map(toModel);
}

function toModel(agent: AgentConfig): z.infer<typeof Model> {
  return { id: agent.name, object: "model", name: displayNameOf(agent), created: 0, owned_by: "dormouse" };
}

function requireModel(actor: Actor, id: string): z.infer<typeof Model> {
  if (id === AUTO) return toModel({ name: AUTO });
  const models = modelsOf(actor);
  const model = models.find((each) => each.id === id);
  if (model) return model;
  const known = models.map((each) => each.id).join(", ");
  throw new Refusal("not_found", `There is no model "${id}". A model is one of your agents: ${known}.`);
}

function parse(source: string): CompletionRequest {
  try {
    return CompletionRequest.parse(JSON.parse(source));
  } catch (error) {
    if (error instanceof z.ZodError) throw invalidInput(error);
    throw new Refusal("invalid", "The request's body is not JSON.");
  }
}
