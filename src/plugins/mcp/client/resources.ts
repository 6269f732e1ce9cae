import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { linkLine } from "../tools/content.ts";
import { fetchPages } from "./paging.ts";

/** Of each of the two lists. No further page is asked for once it has this many. */
const MAX_CHARACTERS = 200_000;

/** What a server has to read: the patterns from which a uri can be built, and the resources that have a fixed one. */
export async function fetchResourceList(client: Client, options: RequestOptions): Promise<string> {
  const templates = await formatPages(
    fetchPages((params) => client.listResourceTemplates(params, options)),
    (page) => page.resourceTemplates.map((each) => linkLine(`Template ${each.uriTemplate}`, each)),
  );
  const fixed = await formatPages(
    fetchPages((params) => client.listResources(params, options)),
    (page) => page.resources.map((each) => linkLine(`Resource ${each.uri}`, each)),
  );
  return (templates + fixed).trim();
}

async function formatPages<Page extends { nextCursor?: string | undefined }>(
  pages: AsyncIterable<Page>,
  linesOf: (page: Page) => string[],
): Promise<string> {
  let text = "";
  let more = false;
  try {
    for await (const page of pages) {
      for (const line of linesOf(page)) text += `${line}\n`;
      more = !!page.nextCursor;
      if (text.length >= MAX_CHARACTERS) break;
    }
  } catch (error) {
    // A server may have only one of the two lists.
    if (!(error instanceof McpError && error.code === ErrorCode.MethodNotFound)) throw error;
  }
  return more ? `${text}It has more than these.\n` : text;
}
