// What a request demands of its answer, and the model that keeps to it.
import {
  type AnswerFormat,
  type Model,
  type ModelAnswer,
  ModelError,
  type ModelRequest,
  RequestRefused,
  type ToolDescription,
} from "../../agent/index.ts";
import { answerInJson } from "./json.ts";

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
