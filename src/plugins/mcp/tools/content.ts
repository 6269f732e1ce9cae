import { Buffer } from "node:buffer";
import { hash as digest } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type ContentBlock, ContentBlockSchema, type ResourceLink } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { parseFileContent, saveFile, type ToolContext } from "../../../actor/index.ts";
import type { Server } from "../servers.ts";

/** Each block is checked by itself, so that a kind from a later revision does not cost the rest. */
export const CallResult = z.object({
  content: z.array(z.unknown()).nullish(),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

export type CallResult = z.infer<typeof CallResult>;

/** Stores what is not text, and says where it went. */
type StoreMedia = (bytes: Buffer, type: string) => Promise<string>;

/** Of one answer, which could otherwise use up the workspace's quota. */
const MAX_FILES = 10;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)\b/;

export async function textOfResult(
  { content, structuredContent }: CallResult,
  keep: StoreMedia,
): Promise<string> {
  const parts: string[] = [];
  for (const given of content ?? []) {
    const block = ContentBlockSchema.safeParse(given).data;
    parts.push(
      block ? await textOfBlock(block, keep) : `[Content of an unknown kind] ${JSON.stringify(given)}`,
    );
  }
  // Servers are asked to repeat it as text, and many send only a summary there.
  const repeated = [structuredContent, unwrapped(structuredContent)].some(
    (value) => isDeepStrictEqual(value, content) || parts.map(squeezed).includes(squeezed(value)),
  );
  if (!repeated) parts.push(JSON.stringify(structuredContent ?? undefined));
  return parts.filter(Boolean).join("\n\n") || "It returned nothing.";
}

/** A file is named by its content, so a call that runs again adds none. A full workspace does not fail the call. */
export function createMediaStore({ actor, signal }: ToolContext, server: Server): StoreMedia {
  let kept = 0;
  return async (bytes, type) => {
    if (++kept > MAX_FILES) return `not saved: the limit is ${MAX_FILES} files`;
    const extension = /^\w+\/(?:x-)?([a-z\d]{1,5})(?:;|$)/i.exec(type)?.[1]?.toLowerCase() ?? "bin";
    const path = `mcp/${server.name}/${digest("sha256", bytes).slice(0, 12)}.${extension}`;
    try {
      const content = await parseFileContent(path, bytes);
      signal.throwIfAborted();
      saveFile(actor, path, content, { uploaded: false, untrusted: true });
      return `saved as the file ${path}`;
    } catch (error) {
      return `not saved: ${(error as Error).message}`;
    }
  };
}

export function linkLine(
  label: string,
  { name, description }: Pick<ResourceLink, "name" | "description">,
): string {
  return `[${label}] ${[name, description].filter(Boolean).join(": ")}`;
}

/** Structured content has to be an object, so servers put a text or a list under a key that says nothing. */
function unwrapped(structured: unknown): unknown {
  const [only, other] = typeof structured === "object" ? Object.entries(structured ?? {}) : [];
  return only && !other && ["result", "content"].includes(only[0]) ? only[1] : structured;
}

function squeezed(value: unknown): string {
  return (typeof value === "string" ? value : JSON.stringify(value ?? null)).replace(/\s/g, "");
}

async function textOfBlock(block: ContentBlock, keep: StoreMedia): Promise<string> {
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return textOfBytes(block.data, block.mimeType, keep);
    case "resource": {
      const { resource } = block;
      const { uri, mimeType = "application/octet-stream" } = resource;
      const body = "text" in resource ? resource.text : await textOfBytes(resource.blob, mimeType, keep);
      return `[Resource ${uri}]\n${body}`;
    }
    case "resource_link":
      return linkLine(`Link to the resource ${block.uri}`, block);
  }
}

async function textOfBytes(base64: string, type: string, keep: StoreMedia): Promise<string> {
  const bytes = Buffer.from(base64, "base64");
  return TEXT_TYPE.test(type)
    ? bytes.toString()
    : `[${type}, ${bytes.length} bytes, ${await keep(bytes, type)}]`;
}
