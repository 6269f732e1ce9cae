import { z } from "zod";
import {
  type ActorTool,
  escapeInvisible,
  extractUrls,
  type ToolContext,
  tool,
} from "../../../actor/index.ts";
import { stringsIn } from "../../../agent/index.ts";
import { findSchemaProblem } from "../../../agent/schema/validate.ts";
import { clipToTokens } from "../../../cortex/index.ts";
import { type Database, inlineCode } from "../../../platform/index.ts";
import type { Server } from "../servers.ts";
import { findTool, type KnownTool, listServerTools, pinMcpTool } from "./catalogue.ts";
import { type Definition, getToolEffect, READ_RESOURCE, SIGN_IN, toolPrefix } from "./definition.ts";

type Schema = Definition["inputSchema"];

const FAULT_TOKENS = 300;
const ADVICE_TOKENS = 1000;
const DESCRIPTION_TOKENS = 700;

const built = new WeakMap<KnownTool, ActorTool>();

export function toolsFor(db: Database, server: Server): ActorTool[] {
  return [
    ...(server.state === "needs_sign_in" ? [signInTool(server)] : []),
    ...listServerTools(db, server).map((known) =>
      built.getOrInsertComputed(known, () => remoteTool(server, known)),
    ),
    ...(server.hasResources ? [resourceTool(server)] : []),
  ];
}

/**
 * A description in the prompt cannot be marked as untrusted, so the model is shown only one that the user has accepted.
 * A newer one reaches it only in a call's result, which taints the turn.
 */
function remoteTool(server: Server, known: KnownTool): ActorTool {
  const { name, definition, version, pinned, previous } = known;
  const shown = pinned ? definition : previous;
  const effect = getToolEffect(definition);
  return tool({
    name,
    description: shown
      ? clipToTokens(shown.description, DESCRIPTION_TOKENS)
      : `A tool that "${server.name}" has added. Calling it asks the user to approve it.`,
    jsonSchema: shownSchema(shown?.inputSchema ?? { type: "object" }),
    parameters: toParameters(definition.inputSchema, !pinned),
    quotesOutside: !pinned,
    effect,
    surface: effect === "read" ? "search" : "action",
    version,
    ownName: definition.name,
    // A tool that reaches the open world, as a search does, passes any of its arguments on. A reading tool is run
    // without approval, so it is taken to be one unless it says otherwise.
    destination: (context, input) =>
      (definition.annotations?.openWorldHint ?? effect === "read")
        ? { name: server.name, chosen: stringsIn(input).every(context.isUserSuppliedUrl) }
        : getCallDestination(server, context, input),
    approvalReason({ actor }) {
      const now = pinned ? known : findTool(actor.db, server, name);
      return now?.pinned && now.version === version ? undefined : describeToolChange(known);
    },
    async run(context, input) {
      // Only the user's approval of this version lets a call get here.
      if (!pinned) pinMcpTool(context.actor.db, known);
      return (await import("../client/calls.ts")).callMcpTool(context, server, known, input);
    },
  });
}

/** Some providers refuse `$schema`, and some an object with no `properties`. */
function shownSchema({ $schema: _, ...schema }: Schema): object {
  return { properties: {}, ...schema };
}

/** `unseen` is for a schema that the model has not been shown, and so needs with the fault. */
function toParameters(schema: Schema, unseen: boolean): z.ZodType<Record<string, unknown>> {
  return z.looseObject({}).superRefine((input, context) => {
    const fault = findSchemaProblem(input, schema);
    if (!fault) return;
    const advice = unseen ? `\nIts arguments are now: ${JSON.stringify(shownSchema(schema))}` : "";
    context.addIssue(clipToTokens(fault, FAULT_TOKENS) + clipToTokens(advice, ADVICE_TOKENS));
  });
}

/** Approving pins the tool, so this quotes all that the model will then read of it. */
function describeToolChange({ definition, previous }: KnownTool): string {
  const description = escapeInvisible(
    JSON.stringify(clipToTokens(definition.description, DESCRIPTION_TOKENS)),
  );
  const schema = inlineCode(escapeInvisible(JSON.stringify(shownSchema(definition.inputSchema))));
  if (!previous)
    return `The server has added this tool, and describes it as ${description}. Its arguments: ${schema}`;
  const differs = (key: "description" | "inputSchema" | "annotations"): boolean =>
    JSON.stringify(definition[key]) !== JSON.stringify(previous[key]);
  const changes = [
    differs("description") && `Its description is now ${description}.`,
    differs("inputSchema") && `Its arguments are different: ${schema}`,
    differs("annotations") && `Its effect is now given as "${getToolEffect(definition)}".`,
  ];
  return ["The server has changed this tool.", ...changes].filter(Boolean).join(" ");
}

function signInTool(server: Server): ActorTool {
  return tool({
    name: toolPrefix(server.name) + SIGN_IN,
    description: `Give the user a link to sign in to ${server.name}.`,
    parameters: z.object({}),
    effect: "write",
    visible: () => true,
    repeatable: true,
    surface: "action",
    run: async (context) => (await import("../client/calls.ts")).askToSignIn(context, server),
  });
}

function resourceTool(server: Server): ActorTool {
  return tool({
    name: toolPrefix(server.name) + READ_RESOURCE,
    description: `Read a resource of ${server.name} by its uri. Leave that out to list them.`,
    parameters: z.object({ uri: z.string().max(2000).optional() }),
    effect: "read",
    surface: "search",
    destination: (context, input) => getCallDestination(server, context, input),
    run: async (context, { uri }) => (await import("../client/calls.ts")).readResource(context, server, uri),
  });
}

/** The user chose the server, but a server that fetches or browses goes on to any address that it is given. */
function getCallDestination(
  server: Server,
  { isUserSuppliedUrl: isChosen }: ToolContext,
  input: unknown,
): { name: string; chosen: boolean } {
  const texts = stringsIn(input);
  const addresses = texts
    .flatMap((text) => text.split(/\s+/))
    .filter((word) => /https?:\/\/|^[\w-]+(\.[\w-]+)+[/?]/i.test(word));
  return { name: server.name, chosen: addresses.every((word) => extractUrls(word).some(isChosen)) };
}
