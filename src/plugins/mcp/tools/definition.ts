import type { Tool as ListedTool } from "@modelcontextprotocol/sdk/types.js";
import type { ActorTool } from "../../../actor/index.ts";
import { hash } from "../../../platform/index.ts";

/** All that a server says of a tool which can steer the model or decide an approval. */
export type Definition = Pick<ListedTool, "name" | "inputSchema" | "annotations" | "execution"> & {
  description: string;
};

/** Tools that Dormouse itself adds under a server's name. */
export const SIGN_IN = "sign_in";
export const READ_RESOURCE = "read_resource";

/** The shortest limit among providers. */
const MAX_NAME_LENGTH = 64;
const SUFFIX_LENGTH = 8;

export function toDefinition(tool: ListedTool): Definition {
  const { name, title, description, inputSchema, annotations, execution } = tool;
  return { name, description: description || title || name, inputSchema, annotations, execution };
}

/** No built-in tool has `__` in its name, and no server has it in its own, so this prefix is one server's alone. */
export function toolPrefix(server: string): string {
  return `${server}__`;
}

/** A name that has to be altered ends in a hash of the original, so it never depends on what else is listed. */
export function nameFor(server: string, tool: string): string {
  const name = toolPrefix(server) + tool;
  const safe = name.replace(/[^\w-]/g, "_");
  if (safe === name && name.length <= MAX_NAME_LENGTH && ![SIGN_IN, READ_RESOURCE].includes(tool))
    return name;
  return `${safe.slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH - 1)}_${hash("mcp name", tool).slice(0, SUFFIX_LENGTH)}`;
}

/** The order of keys is no change. The server's id is part of it, so approvals end when a server is replaced. */
export function hashDefinition(serverId: string, definition: Definition): string {
  const canonical = JSON.stringify(definition, (_key, value: unknown) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
  return hash("mcp tool", serverId, canonical);
}

/** A call goes without approval only on the server's explicit word that it is harmless. */
export function getToolEffect({ annotations = {} }: Definition): NonNullable<ActorTool["effect"]> {
  const { readOnlyHint, destructiveHint, openWorldHint } = annotations;
  if (readOnlyHint) return "read";
  if (destructiveHint) return "destructive";
  return destructiveHint === false && openWorldHint === false ? "write" : "external";
}
