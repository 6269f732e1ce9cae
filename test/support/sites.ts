import { serve } from "./serve.ts";

/** How the web reader's system prompt begins. */
export const isReader = ({ told }) => told.startsWith("You read the web");

/** A loopback site that records each request, and a SearXNG that finds what `find` gives for a query. */
export async function startWeb(pageAt, find) {
  const [visits, queries] = [[], []];
  const site = await serve(async (request) => {
    const { pathname, search } = new URL(request.url);
    visits.push(`${pathname}${search}${await request.text()}`);
    return new Response(await pageAt(pathname, site.url), { headers: { "content-type": "text/html" } });
  });
  const engine = await serve(({ url }) => {
    const query = new URL(url).searchParams.get("q");
    queries.push(query);
    const results = find(query).map((path) => ({
      url: site.url + path,
      title: "A result",
      content: "Read on",
    }));
    return Response.json({ results });
  });
  return {
    url: site.url,
    visits,
    queries,
    settings: { FETCH_ALLOWED_ORIGINS: site.url, SEARCH_SEARXNG_URL: engine.url },
    clear() {
      visits.length = queries.length = 0;
    },
    stop() {
      site.stop();
      engine.stop();
    },
  };
}
