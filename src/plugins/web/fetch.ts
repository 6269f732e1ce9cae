import { z } from "zod";
import { type ActorTool, redactOriginSecrets, rootTurn, type ToolContext, tool } from "../../actor/index.ts";
import { extractDocumentText } from "../../platform/formats/document-text.ts";
import { guardedFetch } from "../../platform/index.ts";
import { contentType, statusLine, TIMEOUT_MS, throwFetchError, USE_READER, WebAddress } from "./exchange.ts";

const LIMITS = { maxBytes: 10 * 2 ** 20, timeoutMs: TIMEOUT_MS };
const ACCEPT = "text/markdown, text/html;q=0.9, */*;q=0.8";

const Page = z.object({ url: WebAddress });

/** The web reader's version of the tool. */
export const fetchTool: ActorTool<z.infer<typeof Page>> = {
  name: "web_fetch",
  description: "Read a web page, PDF, text or JSON at a URL.",
  parameters: Page,
  effect: "read",
  surface: "browser",
  shared: true,
  // A failure is untrusted too: the server picks its status text, its type and where it redirects.
  run: (context, { url }) =>
    read(context, url).then(
      (text) => ({ text, untrusted: true }),
      (error: Error) => ({
        text: `Error: could not read ${url}. ${error.message}`,
        failed: true,
        untrusted: true,
      }),
    ),
};

export const webFetch = tool({
  ...fetchTool,
  parameters: Page,
  description: "Read a web page, PDF, text or JSON at a URL that the user gave.",
  simple: { description: "Read a web page whose address the user gives.", parameters: { url: "string" } },
  fallbackAdvice: USE_READER,
  // Only the first visit in a turn counts as chosen by the user, since the number of visits could leak data too.
  destination: (context, { url }) => ({
    name: new URL(url).origin,
    chosen: context.isUserSuppliedUrl(url) && !rootTurn(context)?.visitedUrls.has(new URL(url).href),
  }),
  run(context, page) {
    rootTurn(context)?.visitedUrls.add(new URL(page.url).href);
    return fetchTool.run(context, page);
  },
});

async function read({ actor, signal }: ToolContext, url: string): Promise<string> {
  const response = await guardedFetch(actor.env, LIMITS)(url, { signal, headers: { accept: ACCEPT } }).catch(
    throwFetchError,
  );
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`The server answered ${statusLine(response)}.`);
  }
  const bytes = await response.bytes().catch(throwFetchError);
  // Download links often call a PDF application/octet-stream.
  const type =
    String.fromCharCode(...bytes.subarray(0, 5)) === "%PDF-" ? "application/pdf" : contentType(response);
  const text = await extractDocumentText(bytes, type, response.url);
  const moved = response.url === new URL(url).href ? "" : `Redirected to ${response.url}\n\n`;
  return redactOriginSecrets(actor, response.url, moved + (text || "The answer is empty."));
}
