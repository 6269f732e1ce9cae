import { text } from "node:stream/consumers";
import { z } from "zod";
import {
  type Actor,
  type AgentConfig,
  AUTO_AGENT,
  allAgents,
  type Credential,
  checkCommand,
  createRevocationWatcher,
  endpoint,
  getDisplayName,
  IdempotencyHeaders,
  invalidInput,
  isCommand,
  limitUploadBody,
  type Plugin,
  portable,
  RawResponse,
  stopTurn,
  type TurnContext,
  type TurnExtras,
  Upload,
  type UploadPolicy,
} from "../../actor/index.ts";
import { estimateTokens } from "../../cortex/index.ts";
import { MAX_JSON_VALUES, shortId, UserError } from "../../platform/index.ts";
import { toActorTools } from "./client-tools.ts";
import { isClients } from "./conversation.ts";
import { dispatchCompletion } from "./dispatch.ts";
import { clientCopyEraser } from "./forgotten.ts";
import { instructionEraser, readInstructions } from "./instructions.ts";
import { resumption, watchReply } from "./reply.ts";
import { CompletionRequest, type ParsedRequest, parseRequest } from "./request.ts";
import { type ClientCompletion, streamedResponse, wholeResponse } from "./response.ts";
import { withRules } from "./rules.ts";
import { clientInstructions, forgottenTexts } from "./tables.ts";
import { answerTask } from "./task.ts";
import { isClientTask, withTaskAsQuestion } from "./task-detection.ts";
import { announceUsage, tallied } from "./usage.ts";

const REQUEST: UploadPolicy = {
  type: "application/json",
  schema: CompletionRequest,
  maxBytes: 10 * 2 ** 20,
  maxValues: MAX_JSON_VALUES,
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
  response: RawResponse,
  async run(actor, { body, headers, credential }) {
    const request = parse(await text(limitUploadBody(body, REQUEST)));
    const { id: model } = requireModel(actor, request.model);
    const asked = parseRequest(withTaskAsQuestion(request));
    const prompt = [asked.instructions, ...asked.history.map((line) => line.text), asked.question];
    const isRetry = Number(headers["x-stainless-retry-count"]) > 0;
    const completion: ClientCompletion = {
      ...(isClientTask(asked)
        ? await startTask(actor, asked)
        : await startTurn(actor, model, asked, { credential, isRetry, key: headers["idempotency-key"] })),
      model,
      promptTokens: prompt.reduce((tokens, each) => tokens + estimateTokens(each), 0),
      onRefusal: createRevocationWatcher(actor, credential),
      abandon: (run) => void (run && stopTurn(actor, run)),
    };
    if (!request.stream) return wholeResponse(completion);
    return streamedResponse(completion, request.stream_options?.include_usage === true);
  },
});

type Source = Pick<ClientCompletion, "id" | "watch">;

async function startTask(actor: Actor, asked: ParsedRequest): Promise<Source> {
  const reply = await answerTask(actor, asked);
  return { id: shortId("task"), watch: (_signal, listen) => listen(reply) };
}

async function startTurn(
  actor: Actor,
  agent: string,
  asked: ParsedRequest,
  { credential, isRetry, key }: { credential?: Credential; isRetry: boolean; key?: string },
): Promise<Source> {
  const isNew = asked.rounds.length === 0;
  if (isNew) checkCommand(actor, credential, asked.question);
  const next = isNew && isCommand(actor, { text: asked.question }) ? resumption(actor.db) : undefined;
  const json = asked.rules.json !== undefined;
  const answering = await dispatchCompletion(actor, agent, asked, isRetry, key);
  return {
    id: answering.run,
    watch: (signal, listen) => watchReply(actor, { ...answering, next, json }, signal, listen),
  };
}

function prepareClientTurn({ actor, conversation, run, job }: TurnContext): TurnExtras | undefined {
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
  data: {
    tables: [
      portable(clientInstructions, { erase: instructionEraser, without: ["rules"] }),
      portable(forgottenTexts, { erase: clientCopyEraser }),
    ],
  },
  on: { prepareTurn: prepareClientTurn },
  http: {
    endpoints: [
      completions,
      endpoint({
        method: "get",
        path: "/v1/models",
        summary: "List the agents and teams as models",
        scope: "chat",
        response: z.object({ object: z.literal("list"), data: z.array(Model) }),
        run: (actor) => ({ object: "list" as const, data: listAgentModels(actor) }),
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
    ],
  },
};

/** With one agent there is nothing to pick, so `auto` works but is not listed. */
function listAgentModels(actor: Actor): z.infer<typeof Model>[] {
  const agents = allAgents(actor);
  return [...agents, ...(agents.length > 1 ? [{ name: AUTO_AGENT }] : [])].map(toModel);
}

function toModel(agent: AgentConfig): z.infer<typeof Model> {
  return { id: agent.name, object: "model", name: getDisplayName(agent), created: 0, owned_by: "dormouse" };
}

function requireModel(actor: Actor, id: string): z.infer<typeof Model> {
  if (id === AUTO_AGENT) return toModel({ name: AUTO_AGENT });
  const models = listAgentModels(actor);
  const model = models.find((each) => each.id === id);
  if (model) return model;
  const known = models.map((each) => each.id).join(", ");
  throw new UserError("not_found", `There is no model "${id}". A model is one of your agents: ${known}.`);
}

function parse(source: string): CompletionRequest {
  try {
    return CompletionRequest.parse(JSON.parse(source));
  } catch (error) {
    if (error instanceof z.ZodError) throw invalidInput(error);
    throw new UserError("invalid", "The request's body is not JSON.");
  }
}
