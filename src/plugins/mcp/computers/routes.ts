import { z } from "zod";
import { type Endpoint, endpoint, type SocketRoute } from "../../../actor/index.ts";
import { checkJsonLimits, MAX_BULK_VALUES, UserError } from "../../../platform/index.ts";
import { removeServer } from "../section.ts";
import { listServers } from "../servers.ts";
import { takeOffer } from "./offers.ts";
import { serversOn } from "./presence.ts";
import { abandon, closeComputerSocket, deliver, getComputerSocket, sendToComputer } from "./socket.ts";
import { FromComputer, SOCKET_PATH } from "./wire.ts";

const ByName = z.object({ name: z.string() });
const Computer = ByName.extend({ connected: z.boolean(), servers: z.array(z.string()) });

export const computerSocket: SocketRoute = {
  path: SOCKET_PATH,
  scope: "connect",
  summary: "The WebSocket over which `dormouse connect` offers the MCP servers of a computer",
  async onMessage(actor, line, text) {
    const message = await Promise.try(() => read(String(text))).catch(() => {});
    if (!message) return closeComputerSocket(line, "misunderstood");
    if (message.type === "reply") return deliver(line, message.id, message.reply);

    // The newer wins, since the older may be what is left of a computer that crashed.
    const earlier = getComputerSocket(actor, message.computer);
    if (earlier !== line) closeComputerSocket(earlier, "replaced");
    actor.sockets.name(line, message.computer);
    const verdicts = await takeOffer(actor, message.computer, message.servers);
    sendToComputer(line, { type: "verdicts", verdicts });
  },
  onClose: (_actor, line) => abandon(line),
};

function read(text: string): z.infer<typeof FromComputer> {
  checkJsonLimits("The message", text, MAX_BULK_VALUES);
  return FromComputer.parse(JSON.parse(text));
}

export const computerEndpoints: Endpoint[] = [
  endpoint({
    method: "get",
    path: "/api/computers",
    summary: "List the computers that have offered MCP servers",
    scope: "connect",
    response: z.object({ computers: z.array(Computer) }),
    run(actor) {
      const names = new Set(
        listServers(actor.db).flatMap(({ connection }) => connection.local?.computer ?? []),
      );
      const computers = [...names].map((name) => ({
        name,
        connected: getComputerSocket(actor, name) !== undefined,
        servers: serversOn(actor, name).map((server) => server.name),
      }));
      return { computers };
    },
  }),
  endpoint({
    method: "delete",
    path: "/api/computers/{name}",
    summary: "Disconnect a computer, and drop its servers with their pins and grants",
    params: ByName,
    response: ByName,
    run(actor, { params }) {
      const servers = serversOn(actor, params.name);
      if (servers.length === 0) throw new UserError("not_found", `There is no computer "${params.name}".`);
      closeComputerSocket(getComputerSocket(actor, params.name), "removed");
      for (const server of servers) removeServer(actor, server);
      return params;
    },
  }),
];
