// Looks up a model's window and list prices by its endpoint and name.
import { type ListedModel, type ListedProvider, PROVIDERS, type PriceList } from "#model-table";

export interface KnownModel {
  windowTokens: number | undefined;
  prices: PriceList[] | undefined;
}

interface Endpoint {
  baseUrl: string;
  model: string;
  provider?: string | undefined;
}

/** Where the table's name for a provider is not Dormouse's. */
const TABLE_IDS = new Map([
  ["gemini", "google"],
  ["workers-ai", "cloudflare"],
  ["xai", "x-ai"],
]);

/** These run a model with the window that they were started with, whatever it is called. */
const LOCAL_SERVERS = ["ollama", "llama.cpp"];
const OLLAMA_PORT = "11434";

/** Models that only their makers run, so the name tells which it is behind any gateway. Open ones can be anywhere. */
const MAKERS: [name: RegExp, provider: string][] = [
  [/^(gpt-\d|chatgpt-|o\d(-|$)|text-embedding-(3|ada))/, "openai"],
  [/^claude-/, "anthropic"],
  [/^gemini-/, "google"],
  [/^grok-\d/, "x-ai"],
];

/** For a model that is newer than the table. If this is too large, the first rejected request corrects it. */
const UNLISTED_WINDOW_TOKENS = 128_000;

const parsed = new WeakMap<ListedProvider, ListedModel[]>();

export function lookUpModel({ baseUrl, model, provider }: Endpoint): KnownModel {
  if (provider ? LOCAL_SERVERS.includes(provider) : URL.parse(baseUrl)?.port === OLLAMA_PORT)
    return { windowTokens: undefined, prices: undefined };
  const name = model.toLowerCase().replace(/^models\//, "");
  const host =
    PROVIDERS.find(({ url }) => new RegExp(url).test(baseUrl)) ??
    findProvider(provider && (TABLE_IDS.get(provider) ?? provider));
  const hosted = [host, ...(host?.resells ?? []).map(findProvider)]
    .values()
    .map((each) => findModel(each, name))
    .find(Boolean);
  if (hosted?.window) return { windowTokens: hosted.window, prices: hosted.prices };

  const bareName = name.slice(name.lastIndexOf("/") + 1);
  const maker = MAKERS.find(([pattern]) => pattern.test(bareName))?.[1];
  // Gateways write "claude-sonnet-4.5" for Anthropic's "claude-sonnet-4-5".
  const makersName = maker === "anthropic" ? bareName.replaceAll(".", "-") : bareName;
  const original = findModel(findProvider(maker), makersName);
  return {
    windowTokens: original?.window ?? (maker ? UNLISTED_WINDOW_TOKENS : undefined),
    prices: (hosted ?? original)?.prices,
  };
}

function findProvider(id: string | undefined): ListedProvider | undefined {
  return PROVIDERS.find((provider) => provider.id === id);
}

function findModel(provider: ListedProvider | undefined, name: string): ListedModel | undefined {
  if (!provider) return undefined;
  const models: ListedModel[] = parsed.get(provider) ?? JSON.parse(provider.models);
  parsed.set(provider, models);
  return models.find(
    ({ names, pattern }) => names.includes(name) || (pattern && new RegExp(pattern).test(name)),
  );
}
