import { z } from "zod";
import { visibly } from "../../actor/approvals/approvals.ts";
import { addressesIn } from "../../actor/approvals/user-urls.ts";
import { literal } from "../../platform/markdown.ts";
import { type ToolContext, type ActorTool, tool } from "../../actor/interfaces/tool.ts";
import { stringsIn } from "../../agent/transcript.ts";
import type { Database } from "../../platform/db/database.ts";
import { clipToTokens } from "../../cortex/tokens.ts";
import { parametersOf, shownSchema } from "./arguments.ts";
import { findTool, type KnownTool, pinTool, toolsOf } from "./catalogue.ts";
import { effectOf, prefixOf, READ_RESOURCE, SIGN_IN } from "./definition.ts";
import type { Server } from "./servers.ts";

const DESCRIPTION_TOKENS = 700;

const built = new WeakMap<KnownTool, ActorTool>();

export function toolsFor(db: Database, server: Server): ActorTool[] {
  return [
    ...(server.state === "needs_sign_in" ? [signInTool(server)] : []),
    ...toolsOf(db, server).map((known) => built.getOrInsertComputed(known, () => remoteTool(server, known))),
    ...(server.hasResources ? [resourceTool(server)] : []),
  ];
}

/**
 * A description is in the prompt with no mark of where it came from, so the model is only ever shown one that the
 * user has accepted. A later one reaches it only in the answer to a call, which taints the turn.
 */
function remoteTool(server: Server, known: KnownTool): ActorTool {
  const { name, definition, version, pinned, previous } = known;
  const shown = pinned ? definition : previous;
  const effect = effectOf(definition);
  return tool({
    name,
    description: shown
      ? clipToTokens(shown.description, DESCRIPTION_TOKENS)
      : `A tool that "${server.name}" has added. Calling it asks the user to approve it.`,
    jsonSchema: shownSchema(shown?.inputSchema ?? { type: "object" }),
    parameters: parametersOf(definition.inputSchema, !pinned),
    quotesOutside: !pinned,
    effect,
    surface: effect === "read" ? "search" : "action",
    version,
    ownName: definition.name,
    // A tool that reaches the open world, as a search does, passes any of its arguments on. A reading tool is run
    // without approval, so it is taken to be one unless it says otherwise.
    destination: (context, input) =>
      (definition.annotations?.openWorldHint ?? effect === "read")
        ? { name: server.name, chosen: stringsIn(input).every(context.isChosen) }
        : destinationOf(server, context, input),
    insists({ actor }) {
      const now = pinned ? known : findTool(actor.db, server, name);
      return now?.pinned && now.version === version ? undefined : newsOf(known);
    },
    async run(context, input) {
      // Only the user's approval of this version lets a call get here.
      if (!pinned) pinTool(context.actor.db, known);
      return (await import("./calls.ts")).callTool(context, server, known, input);
    },
  });
}

/** Approving pins the tool, so this quotes all that the model will then read of it. */
function newsOf({ definition, previous }: KnownTool): string {
  const description = visibly(JSON.stringify(clipToTokens(definition.description, DESCRIPTION_TOKENS)));
  const schema = literal(visibly(JSON.stringify(shownSchema(definition.inputSchema))));
  if (!previous)
    return `The server has added this tool, and describes it as ${description}. Its arguments: ${schema}`;
  const differs = (key: "description" | "inputSchema" | "annotations"): boolean =>
    JSON.stringify(definition[key]) !== JSON.stringify(previous[key]);
  const changes = [
    differs("description") && `Its description is now ${description}.`,
    differs("inputSchema") && `Its arguments are different: ${schema}`,
    differs("annotations") && `Its effect is now given as "${effectOf(definition)}".`,
  ];
  return ["The server has changed this tool.", ...changes].filter(Boolean).join(" ");
}

function signInTool(server: Server): ActorTool {
  return tool({
    name: prefixOf(server.name) + SIGN_IN,
    description: `Give the user a link to sign in to ${server.name}.`,
    parameters: z.object({}),
    effect: "write",
    visible: () => true,
    repeatable: true,
    surface: "action",
    run: async (context) => (await import("./calls.ts")).askToSignIn(context, server),
  });
}

function resourceTool(server: Server): ActorTool {
  return tool({
    name: prefixOf(server.name) + READ_RESOURCE,
    description: `Read a resource of ${server.name} by its uri. Leave that out to list them.`,
    parameters: z.object({ uri: z.string().max(2000).optional() }),
    effect: "read",
    surface: "search",
    destination: (context, input) => destinationOf(server, context, input),
    run: async (context, { uri }) => (await import("./calls.ts")).readResource(context, server, uri),
  });
}

/** The user chose the server, but a server that fetches or browses goes on to any address that it is given. */
function destinationOf(
  server: Server,
  { isChosen }: ToolContext,
  input: unknown,
): { name: string; chosen: boolean } {
  const texts = stringsIn(input);
  const addresses = texts
    .flatMap((text) => text.split(/\s+/))
    .filter((word) => /https?:\/\/|^[\w-]+(\.[\w-]+)+[/?]/i.test(word));
  return { name: server.name, chosen: addresses.every((word) => addressesIn(word).some(isChosen)) };
}
