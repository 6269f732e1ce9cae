import {
  type Actor,
  getConfig,
  matchesAny,
  type TurnContext,
  type TurnExtras,
} from "../../../actor/index.ts";
import { TOOL_SEARCH } from "../../../agent/index.ts";
import { unlessAborted, withDeadline } from "../../../platform/index.ts";
import { isDue } from "../client/health.ts";
import { currentServers } from "../computers/presence.ts";
import { mcpSection } from "../section.ts";
import { listServers, type Server } from "../servers.ts";
import { SIGN_IN, toolPrefix } from "./definition.ts";
import { refresh, refreshWork } from "./refresh.ts";

const PATIENCE_MS = 2000;

/** A turn uses the stored lists. It waits, briefly, only for a server that has never given one and does not hang. */
export async function prepareMcpTurn(context: TurnContext): Promise<TurnExtras | undefined> {
  const { actor } = context;
  if (!context.private || listServers(actor.db).length === 0) return undefined;
  const configured = getConfig(actor, mcpSection);
  const usable = (): Server[] => currentServers(actor).filter(({ name }) => mayUse(context, name));

  const now = Date.now();
  const due = usable().filter((server) => isDue(server, now));
  for (const { id } of due) actor.agenda.ensure(refreshWork(id), now);
  await awaitLists(
    actor,
    due.filter(({ listedAt, state }) => listedAt === null && ["connecting", "failing"].includes(state)),
  );

  const { toolsFor } = await import("./tools.ts");
  const servers = usable();
  if (servers.length === 0) return undefined;
  return {
    tools: servers.flatMap((server) => toolsFor(actor.db, server)),
    instructions: [
      `The user's MCP servers. Their tools are named server__tool, and ${TOOL_SEARCH} finds any that are not listed.`,
      ...servers.map((server) =>
        [`- ${server.name}:`, configured[server.name]?.description, describeServerStatus(server)]
          .filter(Boolean)
          .join(" "),
      ),
    ].join("\n"),
  };
}

function mayUse({ agent, conversation }: TurnContext, server: string): boolean {
  const prefix = toolPrefix(server);
  return [agent.tools, conversation.setup?.tools].every(
    (patterns) => matchesAny(patterns, prefix) || patterns?.some((pattern) => pattern.startsWith(prefix)),
  );
}

async function awaitLists(actor: Actor, servers: readonly Server[]): Promise<void> {
  if (servers.length === 0) return;
  const lists = Promise.all(servers.map((server) => refresh(actor, server)));
  await withDeadline(PATIENCE_MS, (signal) => unlessAborted(signal, lists)).catch(() => {});
}

function describeServerStatus({ name, connection: { local }, state, fault, listedAt }: Server): string {
  if (state === "ready" || (state === "connecting" && listedAt !== null))
    return local ? `Connected, on the user's computer "${local.computer}".` : "Connected.";
  if (state === "needs_sign_in")
    return `The user is not signed in. If it is needed, call ${toolPrefix(name)}${SIGN_IN} to give them a link.`;
  return `Unavailable when last tried. ${fault ?? "It has not answered yet."} Say so if it is needed.`;
}
