import { z } from "zod";
import {
  type Actor,
  ConfigName,
  type ConfigProblem,
  type ConfigSection,
  checkSecret,
  decideApprovals,
  listGrants,
  namedEntries,
  pendingApprovals,
  revokeGrant,
  secretsNamedIn,
} from "../../actor/index.ts";
import { McpConnection, usesOAuth } from "./client/connection.ts";
import { addServer, listServers, type Server, UNTRIED, updateServer } from "./servers.ts";
import { dropServer } from "./tools/catalogue.ts";
import { toolPrefix } from "./tools/definition.ts";
import { refreshWork } from "./tools/refresh.ts";

const MAX_SERVERS = 20;
const CREDENTIAL = /(^|[-_]|api|access)(auth|authorization|cookie|key|token|secret|password)$/i;

const ServerName = ConfigName.regex(/^(?!.*(__|_$))/, "must not hold __ or end in _");
const ServerConfig = McpConnection.extend({ description: z.string().max(500).optional() });

export const mcpSection: ConfigSection<Record<string, z.infer<typeof ServerConfig>>> = {
  key: "mcp_servers",
  noteAfterMerge: "If one of your MCP servers needs a sign-in, sign in again on the Tools page.",
  schema: namedEntries(ServerName, ServerConfig, MAX_SERVERS, "servers"),
  *check(servers, _read, actor) {
    for (const [name, server] of Object.entries(servers)) {
      yield* findCredentialProblems(actor, `mcp_servers.${name}`, server);
      if (server.oauth && !usesOAuth(server))
        yield `mcp_servers.${name}.oauth: cannot go with bearer_secret or an Authorization header`;
      if (server.oauth?.client_secret && !server.oauth.client_id)
        yield `mcp_servers.${name}.oauth.client_id: is needed with client_secret`;
    }
  },
  apply(actor, servers, _before, origin) {
    const wanted = new Map(Object.entries(servers));
    for (const server of listServers(actor.db)) {
      const url = wanted.get(server.name)?.url;
      // A computer's server stays, unless the configuration takes its name.
      if (server.connection.local ? url !== undefined : url !== server.connection.url)
        removeServer(actor, server);
    }
    const kept = new Map(listServers(actor.db).map((server) => [server.name, server]));
    for (const [name, { description: _, ...connection }] of wanted) {
      const server = kept.get(name);
      if (server) reconnect(actor, server, connection);
      else actor.agenda.enqueue(refreshWork(addServer(actor.db, name, connection, origin)));
    }
  },
};

function* findCredentialProblems(actor: Actor, path: string, server: McpConnection): Iterable<ConfigProblem> {
  yield* checkSecret(actor, `${path}.bearer_secret`, server.bearer_secret);
  yield* checkSecret(actor, `${path}.oauth.client_secret`, server.oauth?.client_secret);
  for (const [header, value] of Object.entries(server.headers ?? {})) {
    const named = secretsNamedIn(value);
    for (const name of named) yield* checkSecret(actor, `${path}.headers.${header}`, name);
    if (named.length === 0 && CREDENTIAL.test(header))
      yield `${path}.headers.${header}: is a credential. Store it as a secret, and write {{secret:NAME}} here`;
  }
  for (const key of new URL(server.url).searchParams.keys()) {
    if (CREDENTIAL.test(key))
      yield `${path}.url: holds a credential, ${key}. Store it as a secret, and use bearer_secret or headers`;
  }
}

/** The URL is the same, so the pins stay. Tokens stay unless the settings that they were issued for have changed. */
function reconnect({ db, agenda }: Actor, server: Server, connection: McpConnection): void {
  if (JSON.stringify(connection) === JSON.stringify(server.connection)) return;
  const terms = (of: McpConnection): string => JSON.stringify([usesOAuth(of), of.oauth]);
  const signedOut = terms(connection) !== terms(server.connection) && { tokens: null, signIn: null };
  updateServer(db, server, { connection, ...UNTRIED, ...signedOut });
  agenda.enqueue(refreshWork(server.id));
}

export function removeServer(actor: Actor, server: Server): void {
  const { db, agenda } = actor;
  dropServer(db, server);
  agenda.cancel(refreshWork(server.id).lane);
  for (const { id, tool } of listGrants(db)) {
    if (tool.startsWith(toolPrefix(server.name))) revokeGrant(db, id);
  }
  // Denied, and not only withdrawn, so that a task or job that waits for one goes on.
  for (const { id, tool } of pendingApprovals(db)) {
    if (tool.startsWith(toolPrefix(server.name))) decideApprovals(actor, [{ id, decision: "deny" }]);
  }
}
