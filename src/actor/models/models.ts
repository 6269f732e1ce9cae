import type { z } from "zod";
import { type ModelCandidate, withFallbacks } from "../../agent/client/fallbacks.ts";
import { extractJsonObject } from "../../agent/client/json-answer.ts";
import { connectModel, type ModelEndpoint } from "../../agent/client/model-client.ts";
import { sizeOfRequest } from "../../agent/context/size.ts";
import {
  askOnce,
  ContextOverflow,
  type Model,
  ModelError,
  RequestRefused,
  type TokenUsage,
} from "../../agent/model.ts";
import { UserError } from "../../platform/errors.ts";
import { MAX_JSON_VALUES } from "../../platform/json-limits.ts";
import { guardedFetch } from "../../platform/net/guarded-fetch.ts";
import { redactKnownSecrets, revealSecret } from "../account/secrets.ts";
import { createMeter, type MeterOptions, type Payer } from "../billing/meter.ts";
import { getConfig } from "../config/config.ts";
import { MODEL_DEFAULTS, modelSettings, offeredModels } from "../config/model-settings.ts";
import { getFallbacks, modelsSection, type NamedModel } from "../config/models-section.ts";
import type { Prices } from "../config/stated-prices.ts";
import type { UsageCategory } from "../conversations/options.ts";
import type { Actor } from "../interfaces/actor.ts";
import { lookUpModel } from "./known-models.ts";
import { readWindowSize, saveWindowSize } from "./learnt-windows.ts";

export interface ModelSelection extends Pick<MeterOptions, "budget"> {
  /** A model of the user's configuration, or one that the operator offers. The operator's main or cheap one if left out, or no longer there. */
  name?: string | undefined;
  /** Of the configuration. By default the current one. */
  version?: number | null;
  cheap?: boolean;
  cause: UsageCategory;
}

interface PricedEndpoint extends ModelEndpoint {
  payer: Payer;
  prices: Prices | undefined;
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
  /** Stores a guess at the window's size, after a refusal that named none. Choices get that size for a day. */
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

/** A refusal that names the window's size is learnt from here, so that fallbacks and background calls learn too. */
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

export function operatorsEndpoint(
  { env }: Pick<Actor, "env">,
  named: Partial<NamedModel>,
  cheap = false,
): PricedEndpoint {
  const given = modelSettings(env);
  if (named.id && !offeredModels(env).includes(named.id))
    throw new UserError("forbidden", `The operator no longer offers "${named.id}".`);
  const apiKey = given.MODEL_API_KEY;
  const model = named.id ?? ((cheap && given.MODEL_CHEAP) || given.MODEL_MAIN);
  const address = { baseUrl: given.MODEL_BASE_URL, model, provider: given.MODEL_PROVIDER };
  const known = lookUpModel(address);
  return {
    ...address,
    apiKey,
    workspaceId: given.MODEL_WORKSPACE_ID,
    payer: "operator",
    prices: given.MODEL_PRICES?.get(model) ?? known.prices,
    windowTokens:
      named.context_tokens ??
      operatorsWindow(given, model, known.windowTokens) ??
      MODEL_DEFAULTS.windowTokens,
    outputTokens: named.output_tokens ?? given.MODEL_OUTPUT_TOKENS,
    timeoutSeconds: named.timeout_seconds ?? given.MODEL_TIMEOUT_SECONDS,
    advice: {
      url: "If it lasts, the operator should check MODEL_BASE_URL.",
      key: "The operator should check MODEL_API_KEY.",
      model: "The operator should check MODEL_MAIN and MODEL_BASE_URL.",
      workspace: "The operator should check MODEL_WORKSPACE_ID.",
    },
    hideKey: (text) => (apiKey ? text.replaceAll(apiKey, "[key]") : text),
  };
}

/** The main model's setting also stands in for another model's unknown window, and caps a known one. */
function operatorsWindow(
  given: ReturnType<typeof modelSettings>,
  model: string,
  known: number | undefined,
): number | undefined {
  const main = given.MODEL_CONTEXT_TOKENS;
  if (model === given.MODEL_MAIN) return main ?? known;
  if (model === given.MODEL_CHEAP && given.MODEL_CHEAP_CONTEXT_TOKENS)
    return given.MODEL_CHEAP_CONTEXT_TOKENS;
  return known ? Math.min(known, main ?? known) : main;
}

/** It reads none of the operator's model settings, so the operator's key cannot reach a user's URL. */
function usersEndpoint(actor: Actor, name: string, named: NamedModel, baseUrl: string): PricedEndpoint {
  const { secret } = named;
  const address = { baseUrl, model: named.id, provider: named.provider };
  const known = lookUpModel(address);
  return {
    ...address,
    apiKey: secret && revealSecret(actor, secret, baseUrl),
    workspaceId: named.workspace_id,
    fetch: guardedFetch(actor.env, { maxValues: MAX_JSON_VALUES }),
    payer: "user",
    prices: known.prices,
    windowTokens: named.context_tokens ?? known.windowTokens ?? MODEL_DEFAULTS.windowTokens,
    outputTokens: named.output_tokens ?? MODEL_DEFAULTS.outputTokens,
    timeoutSeconds: named.timeout_seconds ?? MODEL_DEFAULTS.timeoutSeconds,
    advice: {
      url: `If it lasts, check models.${name}.base_url.`,
      key: secret ? `Check the key in the secret "${secret}".` : `Name your key in models.${name}.secret.`,
      model: `Check the id and base_url of models.${name}.`,
      workspace: `Check models.${name}.workspace_id.`,
    },
    hideKey: (text) => redactKnownSecrets(actor, text),
  };
}

/** Asks the cheap model for one JSON object. Undefined if its answer is not of that shape; throws if it is down. */
export async function askCheapModel<Answer>(
  actor: Actor,
  {
    cause,
    budget,
    system,
    text,
    shape,
    signal = new AbortController().signal,
  }: Pick<ModelSelection, "cause" | "budget"> & {
    system: string;
    text: string;
    shape: z.ZodType<Answer>;
    signal?: AbortSignal;
  },
): Promise<Answer | undefined> {
  const { model } = resolveModel(actor, { cheap: true, cause, budget });
  return shape.safeParse(extractJsonObject(await askOnce(model, { system, text, signal }))).data;
}
