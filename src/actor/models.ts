import type { z } from "zod";
import { type Candidate, withFallbacks } from "../agent/fallbacks.ts";
import { objectIn } from "../agent/json-answer.ts";
import { askOnce, ContextOverflow, type Meter, type Model, ModelError } from "../agent/model.ts";
import { connectModel, type ModelEndpoint } from "../agent/model-client.ts";
import { Refusal } from "../cortex/refusal.ts";
import type { Actor } from "./actor.ts";
import { configOf } from "./config.ts";
import { MAX_VALUES } from "./json-shape.ts";
import { readWindow, saveWindow } from "./learnt-windows.ts";
import { type Cause, meterFor, type Purse } from "./meter.ts";
import { fallbacksOf, modelsSection, type NamedModel } from "./named-models.ts";
import { guardedFetch } from "./outbound.ts";
import { hideSecrets, revealSecret } from "./secrets.ts";
import { MODEL_DEFAULTS, modelSettings, offeredModels } from "./settings.ts";

export interface Choice {
  /** A model of the user's configuration, or one that the operator offers. The operator's main or cheap one if left out, or no longer there. */
  name?: string | undefined;
  /** Of the configuration. By default the current one. */
  version?: number | null;
  cheap?: boolean;
  cause: Cause;
  purse?: Purse | undefined;
}

/** The user's own names for models, then the ids of the operator's. */
export function modelNames(actor: Actor): string[] {
  return [...new Set([...Object.keys(configOf(actor, modelsSection)), ...offeredModels(actor.env)])];
}

/** A model's name as it is spelt, for one typed in any letter case. */
export function findModel(actor: Actor, typed: string): string | undefined {
  return modelNames(actor).find((name) => name.toLowerCase() === typed.toLowerCase());
}

/** The operator's main and cheap endpoints, by their settings. Each keeps its client. */
const defaults = new WeakMap<object, Map<boolean | undefined, ModelEndpoint>>();

export interface ChosenModel {
  model: Model;
  windowTokens: number;
  /** Stores the window's real size, after the provider refused a request as too long. Later choices get that size. */
  learnWindow(tokens: number): void;
}

/** The one way to a chat model, and so through the meter. */
export function modelOf(actor: Actor, { name, version, cheap, cause, purse }: Choice): ChosenModel {
  const models = name ? configOf(actor, modelsSection, version) : {};
  const named =
    name &&
    (Object.hasOwn(models, name) ? models[name] : offeredModels(actor.env).includes(name) && { id: name });
  if (!named) {
    const endpoint = defaults
      .getOrInsert(modelSettings(actor.env), new Map())
      .getOrInsertComputed(cheap, () => operatorsEndpoint(actor, {}, cheap));
    return connect(actor, endpoint, meterFor(actor, cause, "operator", purse));
  }
  const chosen = candidateOf(actor, name, named, { cause, purse });
  const fallbacks = fallbacksOf(models, name).map((other) => candidateOf(actor, ...other, { cause, purse }));
  const { windowTokens, learnWindow } = chosen;
  return { model: withFallbacks(chosen, fallbacks), windowTokens, learnWindow };
}

/** A refusal that names the window's size is learnt from here, so that fallbacks and background calls learn too. */
function connect({ db }: Actor, endpoint: ModelEndpoint, meter: Meter): ChosenModel {
  const windowTokens = readWindow(db, endpoint);
  const learnWindow = (tokens: number): void => saveWindow(db, endpoint, tokens);
  const ask = connectModel(
    windowTokens < endpoint.windowTokens ? { ...endpoint, windowTokens } : endpoint,
    meter,
  );
  const model: Model = (request) =>
    ask(request).catch((error: unknown) => {
      if (error instanceof ContextOverflow && error.windowTokens) learnWindow(error.windowTokens);
      throw error;
    });
  return { model, windowTokens, learnWindow };
}

/** A secret may have been deleted, or an offer withdrawn, since the configuration was checked. */
function candidateOf(
  actor: Actor,
  name: string,
  named: NamedModel,
  { cause, purse }: Choice,
): Candidate & ChosenModel {
  try {
    const endpoint = named.base_url
      ? usersEndpoint(actor, name, named, named.base_url)
      : operatorsEndpoint(actor, named);
    const meter = meterFor(actor, cause, named.base_url ? "user" : "operator", purse);
    return { name, ...connect(actor, endpoint, meter) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const failure = new ModelError(`The model "${name}" cannot be used. ${error.message}`);
    const windowTokens = named.context_tokens ?? MODEL_DEFAULTS.windowTokens;
    return { name, windowTokens, model: () => Promise.reject(failure), learnWindow() {} };
  }
}

export function operatorsEndpoint(
  { env }: Pick<Actor, "env">,
  named: Partial<NamedModel>,
  cheap = false,
): ModelEndpoint {
  const given = modelSettings(env);
  if (named.id && !offeredModels(env).includes(named.id))
    throw new Refusal("forbidden", `The operator no longer offers "${named.id}".`);
  const apiKey = given.MODEL_API_KEY;
  return {
    baseUrl: given.MODEL_BASE_URL,
    apiKey,
    model: named.id ?? ((cheap && given.MODEL_CHEAP) || given.MODEL_MAIN),
    provider: given.MODEL_PROVIDER,
    windowTokens: named.context_tokens ?? given.MODEL_CONTEXT_TOKENS,
    outputTokens: named.output_tokens ?? given.MODEL_OUTPUT_TOKENS,
    timeoutSeconds: named.timeout_seconds ?? given.MODEL_TIMEOUT_SECONDS,
    advice: {
      url: "If it lasts, the operator should check MODEL_BASE_URL.",
      key: "The operator should check MODEL_API_KEY.",
      model: "The operator should check MODEL_MAIN and MODEL_BASE_URL.",
    },
    hideKey: (text) => (apiKey ? text.replaceAll(apiKey, "[key]") : text),
  };
}

/** It reads none of the operator's model settings, so the operator's key cannot reach a user's URL. */
function usersEndpoint(actor: Actor, name: string, named: NamedModel, baseUrl: string): ModelEndpoint {
  const { secret } = named;
  return {
    baseUrl,
    apiKey: secret && revealSecret(actor, secret, baseUrl),
    fetch: guardedFetch(actor.env, { maxValues: MAX_VALUES }),
    model: named.id,
    provider: named.provider,
    windowTokens: named.context_tokens ?? MODEL_DEFAULTS.windowTokens,
    outputTokens: named.output_tokens ?? MODEL_DEFAULTS.outputTokens,
    timeoutSeconds: named.timeout_seconds ?? MODEL_DEFAULTS.timeoutSeconds,
    advice: {
      url: `If it lasts, check models.${name}.base_url.`,
      key: secret ? `Check the key in the secret "${secret}".` : `Name your key in models.${name}.secret.`,
      model: `Check the id and base_url of models.${name}.`,
    },
    hideKey: (text) => hideSecrets(actor, text),
  };
}

/** Asks the cheap model for one JSON object. Undefined if its answer is not of that shape; throws if it is down. */
export async function askCheapModel<Answer>(
  actor: Actor,
  {
    cause,
    system,
    text,
    shape,
    signal = new AbortController().signal,
  }: { cause: Cause; system: string; text: string; shape: z.ZodType<Answer>; signal?: AbortSignal },
): Promise<Answer | undefined> {
  const { model } = modelOf(actor, { cheap: true, cause });
  return shape.safeParse(objectIn(await askOnce(model, { system, text, signal }))).data;
}
