import { z } from "zod";
import { HttpUrl, optionalSettings, type Settings } from "../../platform/index.ts";

export interface WebHit {
  url: string;
  title: string;
  snippet: string;
}

export interface Engine {
  url: string;
  parameters: Record<string, string>;
  headers: Record<string, string>;
  /** What the operator can do about a status. */
  advice: Record<number, string>;
  /** Whether a 429 is only for this second, so that asking again may work. */
  isBusy(headers: Headers): boolean;
  /** `outages` are the sources that it could not ask. */
  answer: z.ZodType<{ hits: WebHit[]; outages: string[] }>;
}

export const MAX_HITS = 8;

const searxngSettings = optionalSettings({
  SEARCH_SEARXNG_URL: HttpUrl.describe("A SearXNG instance for [web search](../guides/web.md#search)"),
});
const braveSettings = optionalSettings({
  SEARCH_BRAVE_API_KEY: z.string().describe("A key for Brave's search"),
  SEARCH_BRAVE_URL: HttpUrl.default("https://api.search.brave.com/res/v1/web/search").describe("Its address"),
});

const Text = z.string().catch("");

const SearxngAnswer = z
  .object({
    results: z.array(z.object({ url: Text, title: Text, content: Text })),
    // By default Wikipedia's article comes as one of these, and not among the results.
    infoboxes: z.array(z.object({ id: Text, infobox: Text, content: Text })).catch([]),
    unresponsive_engines: z.array(z.array(z.string())).catch([]),
  })
  .transform(({ results, infoboxes, unresponsive_engines }) => ({
    hits: [
      ...infoboxes
        .slice(0, 1)
        .filter(({ id }) => !results.some(({ url }) => url === id))
        .map(({ id, infobox, content }) => ({ url: id, title: infobox, snippet: content })),
      ...results.map(({ content, ...hit }) => ({ ...hit, snippet: content })),
    ],
    outages: unresponsive_engines.map((outage) => outage.join(": ")),
  }));

/** With no results, `web` is left out. */
const BraveAnswer = z
  .object({
    web: z.object({ results: z.array(z.object({ url: Text, title: Text, description: Text })) }).nullish(),
  })
  .transform(({ web }) => ({
    hits: (web?.results ?? []).map(({ description, ...hit }) => ({ ...hit, snippet: description })),
    outages: [],
  }));

/** The operator's search engine, if there is one. */
export const getSearchEngine: Settings<Engine | undefined> = (env): Engine | undefined => {
  const [searxng, brave] = [searxngSettings(env), braveSettings(env)];
  if (searxng) {
    return {
      url: searxng.SEARCH_SEARXNG_URL.replace(/(\/search)?\/*(\?|$)/, "/search$2"),
      parameters: { format: "json" },
      headers: {},
      advice: {
        403: "The operator has to add json to search.formats in SearXNG's settings.yml.",
        429: "The operator has to turn SearXNG's limiter off, or list Dormouse's address under its pass_ip.",
      },
      isBusy: () => false,
      answer: SearxngAnswer,
    };
  }
  const checkKey = "The operator should check SEARCH_BRAVE_API_KEY.";
  return (
    brave && {
      url: brave.SEARCH_BRAVE_URL,
      parameters: { count: String(MAX_HITS), result_filter: "web", text_decorations: "false" },
      headers: { "x-subscription-token": brave.SEARCH_BRAVE_API_KEY },
      advice: {
        401: checkKey,
        422: `The query may be too long. If not: ${checkKey}`,
        429: "Its quota is used up for now.",
      },
      // It lists what is left of this second, and then of the month.
      isBusy: (headers) => /^0\b/.test(headers.get("x-ratelimit-remaining") ?? ""),
      answer: BraveAnswer,
    }
  );
};
