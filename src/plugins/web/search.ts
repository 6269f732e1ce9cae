import { unescape as percentDecoded } from "node:querystring";
import { z } from "zod";
import { type ActorTool, tool } from "../../actor/index.ts";
import { guardedFetch } from "../../platform/index.ts";
import { type Engine, MAX_HITS, type WebHit } from "./engines.ts";
import { describeFetchError, TIMEOUT_MS, USE_READER } from "./exchange.ts";

const LIMITS = { maxBytes: 2 * 2 ** 20, timeoutMs: TIMEOUT_MS };
/** All users share the operator's key, which may be good for only one search a second. */
const RETRIES = 3;
const Query = z.object({ query: z.string().trim().min(1).max(400) });

/** The main agent's version of the tool, which leaves reading the results to the web reader. */
export function webSearch(engine: Engine): ActorTool {
  return tool({
    ...searchTool(engine),
    parameters: Query,
    description: "List a web search's results. To read them, call web_research.",
    onDemand: true,
    fallbackAdvice: USE_READER,
    destination: () => ({ name: "the search engine", chosen: false }),
  });
}

/** The web reader's version of the tool. */
export function searchTool(engine: Engine): ActorTool<z.infer<typeof Query>> {
  return {
    name: "web_search",
    description: "Search the web. Read a result with web_fetch.",
    parameters: Query,
    effect: "read",
    surface: "search",
    shared: true,
    async run({ signal }, { query }) {
      const hits = await search(engine, query, signal);
      if (hits.length === 0) return "No results.";
      const line = (text: string, most: number): string =>
        text.replace(/\s+/g, " ").slice(0, most).toWellFormed();
      return {
        text: hits
          .map(({ title, url, snippet }) => `${line(title, 150)}\n${url}\n${line(snippet, 300)}`)
          .join("\n\n"),
        untrusted: true,
        links: hits.map(({ url }) => url).filter((url) => !containsQuery(new URL(url), query)),
      };
    },
  };
}

async function queryEngine(engine: Engine, query: string, signal: AbortSignal): Promise<Response> {
  const url = new URL(engine.url);
  for (const [name, value] of Object.entries({ ...engine.parameters, q: query }))
    url.searchParams.set(name, value);
  for (let retries = 0; ; retries++) {
    // The operator chose this origin. SearXNG answers "!!g words" with a redirect to another site, which they did not.
    const response = await guardedFetch({ FETCH_ALLOWED_ORIGINS: url.origin }, LIMITS)(url, {
      headers: { accept: "application/json", ...engine.headers },
      redirect: "manual",
      signal,
    }).catch((error: unknown) => {
      throw new Error(`the search engine did not answer. ${describeFetchError(error)}`);
    });
    if (response.status !== 429 || !engine.isBusy(response.headers) || retries === RETRIES) return response;
    await response.body?.cancel();
    await scheduler.wait(1000 + Math.random() * 500, { signal });
  }
}

async function search(engine: Engine, query: string, signal: AbortSignal): Promise<WebHit[]> {
  const response = await queryEngine(engine, query, signal);
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(
      `the search engine answered ${response.status}. ${engine.advice[response.status] ?? ""}`.trim(),
    );
  }
  const { data } = engine.answer.safeParse(await response.json().catch(() => undefined));
  if (!data) throw new Error("the search engine's answer was not a list of results.");
  const hits = data.hits.filter(({ url }) => /^https?:\S{1,2000}$/.test(url) && URL.canParse(url));
  if (hits.length === 0 && data.outages.length > 0)
    throw new Error(`nothing was found, but some sources were down (${data.outages.join("; ")}).`);
  return hits.slice(0, MAX_HITS);
}

/**
 * Whether an address may have been built from the query. Whoever steers the model writes the query, so fetching
 * such an address would carry their pick of the user's request. A page named after its subject is no echo.
 */
function containsQuery(url: URL, query: string): boolean {
  const asked = percentDecoded(query).toLowerCase();
  const decoded = (part: string): string => percentDecoded(part).toLowerCase();
  const path = decoded(url.pathname).replace(/\/$/, "");
  const parameters = decoded(url.search.replace(/[?&][^=&]*=/g, " ") + url.hash);
  const words = asked.match(/[\p{L}\p{N}]{4,}/gu) ?? [asked];
  return (
    asked.includes(url.host + path) ||
    words.some((word) => parameters.includes(word)) ||
    (/\P{L}/u.test(asked) && [path, path.replaceAll("+", " ")].some((spelling) => spelling.includes(asked)))
  );
}
