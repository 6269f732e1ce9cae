import { CreateTaskResultSchema, ResultSchema } from "@modelcontextprotocol/sdk/types.js";
import type { ToolContext } from "../../../actor/index.ts";
import { OutcomeUnknown, type ToolOutput } from "../../../agent/index.ts";
import { signInLink } from "../oauth/sign-in.ts";
import { reread, type Server } from "../servers.ts";
import { findTool, type KnownTool } from "../tools/catalogue.ts";
import { CallResult, createMediaStore, textOfResult } from "../tools/content.ts";
import { getToolEffect } from "../tools/definition.ts";
import { describeError, isDue, noteOutage } from "./health.ts";
import { listTools } from "./listing.ts";
import { fetchResourceList } from "./resources.ts";
import { Declined, getHttpStatus, type Session, toOutage, withSession } from "./session.ts";
import { Challenged, CLOSE_TIMEOUT_MS } from "./transport.ts";

const CHANGED =
  "Error: not run, because the server has just changed or withdrawn this tool. Tell the user. " +
  "From their next message on, a changed tool can be called with their approval.";

/** The call was sent, and it is not known whether the server ran it. */
class Unanswered extends Error {}

export function callMcpTool(
  context: ToolContext,
  server: Server,
  tool: KnownTool,
  input: Record<string, unknown>,
): Promise<ToolOutput> {
  const { actor } = context;
  return use(context, server, async (session) => {
    const now = reread(actor.db, server);
    if (session.renewed || now.state !== "ready" || isDue(now, Date.now()))
      await listTools(actor, now, session);
    if (findTool(actor.db, server, tool.name)?.version !== tool.version)
      return { content: [{ type: "text", text: CHANGED }], isError: true };
    return send(session, tool, input);
  });
}

export function readResource(context: ToolContext, server: Server, uri?: string): Promise<ToolOutput> {
  return use(context, server, ({ client, within }) =>
    within(Infinity, async (options) => {
      if (!uri) return { content: [{ type: "text", text: await fetchResourceList(client, options) }] };
      const { contents } = await client.readResource({ uri }, options);
      return { content: contents.map((resource) => ({ type: "resource", resource })) };
    }),
  );
}

/** The link goes to the user as the turn's last words, since a model would not copy it faithfully. */
export async function askToSignIn({ actor }: ToolContext, server: Server): Promise<ToolOutput> {
  try {
    const { url } = await signInLink(actor, server);
    return {
      text: `Nothing was run: the user has been given a link to sign in to "${server.name}". Go on when they have.`,
      ask: `Please sign in to ${server.name}, and tell me when you have: ${url}`,
      links: [url],
      untrusted: true,
    };
  } catch (error) {
    return failure(describeError(actor, error));
  }
}

async function use(
  context: ToolContext,
  known: Server,
  work: (session: Session) => Promise<CallResult>,
): Promise<ToolOutput> {
  const server = reread(context.actor.db, known);
  return withSession(context.actor, server, context.signal, work).then(
    async (result) => ({
      text: await textOfResult(result, createMediaStore(context, server)),
      failed: result.isError === true,
      untrusted: true,
    }),
    (error: unknown) => report(context, server, error),
  );
}

async function report(context: ToolContext, server: Server, error: unknown): Promise<ToolOutput> {
  const { actor, signal } = context;
  if (error instanceof Declined) return failure(error.message);
  const outage = toOutage(error instanceof Unanswered ? error.cause : error);
  const lacksScope = error instanceof Challenged && error.lacksScope;
  if (!signal.aborted && !lacksScope) noteOutage(actor, server, outage);
  if (error instanceof Challenged) return askToSignIn(context, server);
  const subject = `the server "${server.name}"`;
  if (error instanceof Unanswered)
    throw new OutcomeUnknown(`${subject} was sent the call. ${outage.message}`);
  return failure(`${subject} could not be used, and nothing was changed. ${describeError(actor, outage)}`);
}

async function send(
  { client, within }: Session,
  { definition }: KnownTool,
  input: Record<string, unknown>,
): Promise<CallResult> {
  const request = { method: "tools/call", params: { name: definition.name, arguments: input } } as const;
  let task: { taskId: string } | undefined;
  try {
    return await within(Infinity, async (options) => {
      if (definition.execution?.taskSupport !== "required")
        return client.request(request, CallResult, options);
      const begun = await client.request(request, CreateTaskResultSchema, { ...options, task: {} });
      task = { taskId: begun.task.taskId };
      return client.request({ method: "tasks/result", params: task }, CallResult, options);
    });
  } catch (error) {
    // A task outlives the request that waits for it. One that has ended refuses this.
    if (task)
      await client
        .request({ method: "tasks/cancel", params: task }, ResultSchema, { timeout: CLOSE_TIMEOUT_MS })
        .catch(() => {});
    if (getToolEffect(definition) === "read" || (!task && wasTurnedAway(error))) throw error;
    throw new Unanswered("", { cause: error });
  }
}

/** A 5xx does not count, nor a time-out's 408 or 499: a proxy sends those while the server works on. */
function wasTurnedAway(error: unknown): boolean {
  const status = getHttpStatus(error);
  const refused = status >= 400 && status < 499 && status !== 408;
  return refused || error instanceof Challenged || error instanceof Declined;
}

function failure(reason: string): ToolOutput {
  return { text: `Error: ${reason}`, failed: true, untrusted: true };
}
