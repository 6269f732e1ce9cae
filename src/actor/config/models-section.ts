import { z } from "zod";
import { PROVIDER_NAMES } from "../../agent/client/providers/quirks.ts";
import { HttpUrl } from "../../platform/settings.ts";
import { listSecrets, SecretName } from "../account/secrets.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ConfigProblem, ConfigSection } from "../interfaces/config-section.ts";
import { ConfigName, namedEntries } from "./config.ts";
import { MODEL_LIMITS, offeredModels, WorkspaceId } from "./model-settings.ts";

const MAX_MODELS = 50;
/** Each may take minutes to fail. */
const MAX_FALLBACKS = 4;

const BaseUrl = HttpUrl.max(500).refine((text) => {
  const url = URL.parse(text);
  return !(url?.username || url?.password || url?.search || url?.hash);
}, "must have no user name, password, query or fragment. Store the key as a secret");

const NamedModel = z.strictObject({
  id: z.string().min(1).max(200).describe("The provider's name for the model"),
  base_url: BaseUrl.optional().describe(
    "An OpenAI-compatible endpoint, or Anthropic's. The operator's if left out",
  ),
  secret: SecretName.optional().describe("The name of the secret that holds the key for base_url"),
  provider: z.enum(PROVIDER_NAMES).optional().describe("Told from base_url if left out"),
  workspace_id: WorkspaceId.optional().describe("For an Anthropic key that is not bound to a workspace"),
  context_tokens: z.int().min(1000).optional(),
  output_tokens: z.int().min(1).max(MODEL_LIMITS.outputTokens).optional(),
  timeout_seconds: z.number().positive().max(MODEL_LIMITS.timeoutSeconds).optional(),
  fallbacks: z.array(ConfigName).max(MAX_FALLBACKS).optional(),
});

export type NamedModel = z.infer<typeof NamedModel>;

type Models = Record<string, NamedModel>;

export const modelsSection: ConfigSection<Models> = {
  key: "models",
  schema: namedEntries(ConfigName, NamedModel, MAX_MODELS, "models"),
  *check(models, _read, actor) {
    for (const [name, model] of Object.entries(models)) {
      const path = `models.${name}`;
      if (model.base_url) yield* findKeyProblems(path, model, actor);
      else yield* findOfferProblems(path, model, actor.env);
      yield* findFallbackProblems(path, models, name);
    }
  },
};

/** The models to ask when one fails: its fallbacks, then theirs. */
export function getFallbacks(models: Models, name: string): [string, NamedModel][] {
  return [...pathsFrom(models, name).keys()]
    .filter((other) => other !== name)
    .slice(0, MAX_FALLBACKS)
    .flatMap((other) => (models[other] ? [[other, models[other]]] : []));
}

function* findOfferProblems(path: string, model: NamedModel, env: object): Generator<ConfigProblem> {
  const offered = offeredModels(env);
  if (!offered.includes(model.id)) {
    yield {
      code: "environment",
      text: `${path}.id: the operator does not offer "${model.id}". Choose from ${offered.join(", ") || "(none)"}, or give a base_url`,
    };
  }
  for (const key of ["secret", "provider", "workspace_id"] as const)
    if (model[key]) yield `${path}.${key}: needs a base_url`;
}

/** A name that is no secret's is not repeated, since it may be the key itself. */
function* findKeyProblems(path: string, model: NamedModel, actor: Actor): Generator<ConfigProblem> {
  const { secret, base_url } = model;
  if (!secret || !base_url) return;
  const { origin } = new URL(base_url);
  const destination = listSecrets(actor).find(({ name }) => name === secret)?.destination;
  if (destination === origin) return;
  const fault = destination
    ? `"${secret}" may be sent only to ${destination}, not to ${origin}`
    : `there is no secret of that name. Store the key first, for ${origin}`;
  yield { code: "environment", text: `${path}.secret: ${fault}` };
}

function* findFallbackProblems(path: string, models: Models, name: string): Generator<ConfigProblem> {
  for (const other of models[name]?.fallbacks ?? []) {
    if (!Object.hasOwn(models, other)) yield `${path}.fallbacks: there is no model "${other}" under models`;
  }
  const cycle = pathsFrom(models, name).get(name);
  if (cycle) yield `${path}.fallbacks: they lead in a circle, ${cycle.join(" → ")}`;
}

/** The shortest way to each model that fallbacks lead to, nearest first. */
function pathsFrom(models: Models, name: string): Map<string, string[]> {
  const paths = new Map<string, string[]>();
  const follow = (from: string, path: string[]): void => {
    for (const next of models[from]?.fallbacks ?? []) {
      if (Object.hasOwn(models, next)) paths.getOrInsert(next, [...path, next]);
    }
  };
  follow(name, [name]);
  for (const [next, path] of paths) follow(next, path);
  return paths;
}
