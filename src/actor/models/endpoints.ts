// A model's address, key, window and prices, from the operator's settings or from the user's configuration.

import type { ModelEndpoint } from "../../agent/client/model-client.ts";
import { UserError } from "../../platform/errors.ts";
import { MAX_JSON_VALUES } from "../../platform/json-limits.ts";
import { guardedFetch } from "../../platform/net/guarded-fetch.ts";
import { redactKnownSecrets, revealSecret } from "../account/secrets.ts";
import type { Payer } from "../billing/meter.ts";
import { MODEL_DEFAULTS, modelSettings, offeredModels, type Prices } from "../config/model-settings.ts";
import type { NamedModel } from "../config/models-section.ts";
import type { Actor } from "../interfaces/actor.ts";
import { lookUpModel } from "./known-models.ts";

export interface PricedEndpoint extends ModelEndpoint {
  payer: Payer;
  prices: Prices | undefined;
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
  const windowTokens = named.context_tokens ?? operatorsWindow(given, model, known.windowTokens);
  return {
    ...address,
    apiKey,
    workspaceId: given.MODEL_WORKSPACE_ID,
    payer: "operator",
    prices: given.MODEL_PRICES?.get(model) ?? known.prices,
    windowTokens: windowTokens ?? MODEL_DEFAULTS.windowTokens,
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
export function usersEndpoint(
  actor: Actor,
  name: string,
  named: NamedModel,
  baseUrl: string,
): PricedEndpoint {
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
