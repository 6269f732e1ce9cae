import type { z } from "zod";
import { type ModelCandidate, withFallbacks } from "../../agent/client/fallbacks.ts";
import { extractJsonObject } from "../../agent/client/json-answer.ts";
import { connectModel } from "../../agent/client/model-client.ts";
import { sizeOfRequest } from "../../agent/context/size.ts";
import type { TurnOutcome } from "../../agent/loop.ts";
import {
  askOnce,
  ContextOverflow,
  type Model,
  ModelError,
  RequestRefused,
  type TokenUsage,
} from "../../agent/model.ts";
import { UserError } from "../../platform/errors.ts";
import { createMeter, type MeterOptions } from "../billing/meter.ts";
import { getConfig } from "../config/config.ts";
import { MODEL_DEFAULTS, modelSettings, offeredModels } from "../config/model-settings.ts";
import { getFallbacks, modelsSection, type NamedModel } from "../config/models-section.ts";
import type { UsageCategory } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import { operatorsEndpoint, type PricedEndpoint, usersEndpoint } from "./endpoints.ts";
import { readWindowSize, saveWindowSize } from "./learnt-windows.ts";

export interface ModelSelection extends Pick<MeterOptions, "budget"> {
  /** A model of the user's configuration, or one that the operator offers. The operator's main or cheap one if left out, or no longer there. */
  name?: string | undefined;
  /** Of the configuration. By default the current one. */
  version?: number | null;
  cheap?: boolean;
  cause: UsageCategory;
}

/** The user's own names for models, then the ids of the operator's. */
export function modelNames(actor: Actor): string[] {
  return [...new Set([...Object.keys(getConfig(actor, modelsSection)), ...offeredModels(actor.env)])];
}

/** A model's name as it is spelt, for one typed in any letter case. */
export function findModel(actor: Actor, typed: string): string | undefined {
  return modelNames(actor).find((name) => name.toLowerCase() === typed.toLowerCase());
}

/** The operator's main and cheap endpoints, by their settings. Each keeps its client. */
const defaults = new WeakMap<object, Map<boolean | undefined, PricedEndpoint>>();

export interface ChosenModel {
  model: Model;
  windowTokens: number;
  /** Stores a guess at the window's size, after a rejection that named none. It is used for a day. */
  learnWindow(tokens: number): void;
}

/** The one way to a chat model, and so through the meter. */
export function resolveModel(actor: Actor, choice: ModelSelection): ChosenModel {
  const { name, version, cheap } = choice;
  const models = name ? getConfig(actor, modelsSection, version) : {};
  const named =
    name &&
    (Object.hasOwn(models, name) ? models[name] : offeredModels(actor.env).includes(name) && { id: name });
  if (!named) {
    const endpoint = defaults
      .getOrInsert(modelSettings(actor.env), new Map())
      .getOrInsertComputed(cheap, () => operatorsEndpoint(actor, {}, cheap));
    const chosen = connect(actor, endpoint, choice);
    return cheap && choice.cause === "compaction" ? withinWindow(chosen) : chosen;
  }
  const chosen = buildCandidate(actor, name, named, choice);
  const fallbacks = getFallbacks(models, name).map((other) => buildCandidate(actor, ...other, choice));
  const { windowTokens, learnWindow } = chosen;
  return { model: withFallbacks(chosen, fallbacks), windowTokens, learnWindow };
}

/**
 * If the provider rejects a request and names the window's size, that is saved here, for fallbacks and background calls
 * too.
 */
function connect(actor: Actor, endpoint: PricedEndpoint, { cause, budget }: ModelSelection): ChosenModel {
  const { db } = actor;
  const { payer, prices } = endpoint;
  const windowTokens = readWindowSize(db, endpoint);
  const learnWindow = (tokens: number): void => saveWindowSize(db, endpoint, tokens, true);
  let usage: TokenUsage | undefined;
  const onUsage = (used: TokenUsage): void => {
    usage = used;
  };
  const ask = connectModel(
    windowTokens < endpoint.windowTokens ? { ...endpoint, windowTokens } : endpoint,
    createMeter(actor, cause, { payer, prices, budget, onUsage }),
  );
  const model: Model = (request) =>
    ask(request).then(
      (answer) => ({ ...answer, usage }),
      (error: unknown) => {
        if (error instanceof ContextOverflow && error.windowTokens)
          saveWindowSize(db, endpoint, error.windowTokens, false);
        throw error;
      },
    );
  return { model, windowTokens, learnWindow };
}

/**
 * A transcript is cut into pieces by the main model's window, and a piece that is refused is halved. The cheap model's
 * window may be far smaller, and some servers cut a request short without saying so.
 */
function withinWindow(chosen: ChosenModel): ChosenModel {
  const model: Model = (request) =>
    sizeOfRequest(request) > chosen.windowTokens
      ? Promise.reject(new RequestRefused("The text is too long for the cheap model's window."))
      : chosen.model(request);
  return { ...chosen, model };
}

/** A secret may have been deleted, or an offer withdrawn, since the configuration was checked. */
function buildCandidate(
  actor: Actor,
  name: string,
  named: NamedModel,
  choice: ModelSelection,
): ModelCandidate & ChosenModel {
  try {
    const endpoint = named.base_url
      ? usersEndpoint(actor, name, named, named.base_url)
      : operatorsEndpoint(actor, named);
    return { name, ...connect(actor, endpoint, choice) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const failure = new ModelError(`The model "${name}" cannot be used. ${error.message}`);
    const windowTokens = named.context_tokens ?? MODEL_DEFAULTS.windowTokens;
    return { name, windowTokens, model: () => Promise.reject(failure), learnWindow() {} };
  }
}

interface JsonQuestion<Answer> extends Pick<ModelSelection, "cause" | "budget"> {
  system: string;
  text: string;
  shape: z.ZodType<Answer>;
  signal?: AbortSignal;
}

/** Asks the cheap model for one JSON object. Undefined if its answer is not of that shape; throws if it is down. */
export async function askCheapModel<Answer>(
  actor: Actor,
  { cause, budget, system, text, shape, signal = new AbortController().signal }: JsonQuestion<Answer>,
): Promise<Answer | undefined> {
  const { model } = resolveModel(actor, { cheap: true, cause, budget });
  return shape.safeParse(extractJsonObject(await askOnce(model, { system, text, signal }))).data;
}

/** The window is then taken to be this share of the request. */
const SHRINK = 0.75;
const MAX_OVERFLOWS = 4;

const TOO_LONG: TurnOutcome = {
  status: "failed",
  reason:
    "This does not fit the model's window, even with the conversation summarised. Please send less at a time.",
};

/** Everything in a request is sized by the window, so after an overflow `run` starts again with a smaller one. */
export async function retryOnOverflow(
  choose: () => ChosenModel,
  run: (model: Model, windowTokens: number) => Promise<TurnOutcome>,
): Promise<TurnOutcome> {
  let limit = Infinity;
  /** A size that the provider did not name is remembered only once it has worked. */
  let isGuessed = false;
  for (let overflows = 0; overflows < MAX_OVERFLOWS; overflows++) {
    const chosen = choose();
    const model: Model = async (request) => {
      try {
        const answer = await chosen.model(request);
        if (isGuessed) chosen.learnWindow(limit);
        return answer;
      } catch (error) {
        if (error instanceof ContextOverflow) {
          limit = Math.min(limit, sizeOfRequest(request)) * SHRINK;
          isGuessed = error.windowTokens === undefined;
          request.onReset();
        }
        throw error;
      }
    };
    try {
      return await run(model, Math.floor(Math.min(chosen.windowTokens, limit)));
    } catch (error) {
      if (!(error instanceof ContextOverflow)) throw error;
    }
  }
  return TOO_LONG;
}
