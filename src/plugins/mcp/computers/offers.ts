// Makes the catalogue's servers of one computer match what it offers.
import type { Actor } from "../../../actor/index.ts";
import { removeServer } from "../section.ts";
import { addServer, listServers, type Server, UNTRIED, updateServer } from "../servers.ts";
import { listServerTools } from "../tools/catalogue.ts";
import { refresh } from "../tools/refresh.ts";
import { serversOn } from "./presence.ts";
import { getComputerSocket } from "./socket.ts";
import { MAX_SERVERS, type Offered, type OfferVerdict } from "./wire.ts";

export async function takeOffer(actor: Actor, computer: string, offer: Offered[]): Promise<OfferVerdict[]> {
  const refusals = actor.db.transaction(() => {
    for (const server of serversOn(actor, computer)) {
      const offered = offer.find(({ name }) => name === server.name);
      if (offered?.identity !== server.connection.local?.identity) removeServer(actor, server);
    }
    return new Map(offer.map((offered) => [offered.name, take(actor, computer, offered)]));
  });
  const unlisted = serversOn(actor, computer).filter(
    ({ state, connection }) => state !== "ready" && connection.local?.running,
  );
  await Promise.all(unlisted.map((server) => refresh(actor, server)));

  const taken = new Map(serversOn(actor, computer).map((server) => [server.name, server]));
  return offer
    .filter(({ running }) => running)
    .map(({ name }) => {
      const server = taken.get(name);
      return server
        ? verdictOn(actor, server)
        : { name, tools: 0, problems: [refusals.get(name) ?? "It was removed."] };
    });
}

/** Returns why not, if the server cannot be taken. */
function take(actor: Actor, computer: string, offered: Offered): string | undefined {
  const { name, timeoutSeconds, identity, running } = offered;
  const connection = {
    url: `stdio://${computer}`,
    timeout_seconds: timeoutSeconds,
    local: { computer, identity, running },
  };
  const all = listServers(actor.db);
  const holder = all.find((server) => server.name === name);
  const holdersComputer = holder?.connection.local?.computer;
  if (holder && holdersComputer === computer) {
    if (JSON.stringify(holder.connection) !== JSON.stringify(connection))
      updateServer(actor.db, holder, { connection, ...UNTRIED });
    return undefined;
  }

  if (holder && !holdersComputer) return "Your configuration has a server of this name. Rename one of them.";
  if (holdersComputer && getComputerSocket(actor, holdersComputer))
    return `The computer "${holdersComputer}" offers a server of this name. Rename one of them.`;
  if (holder) removeServer(actor, holder);
  else if (all.filter((server) => server.connection.local).length >= MAX_SERVERS)
    return `Your computers can offer ${MAX_SERVERS} servers in all.`;
  addServer(actor.db, name, connection);
  return undefined;
}

function verdictOn({ db }: Actor, server: Server): OfferVerdict {
  const { name, fault, detail, skipped } = server;
  const problems = skipped.map((reason) => `Left out ${reason}.`);
  if (fault) problems.unshift([fault, detail].filter(Boolean).join(" "));
  return { name, tools: listServerTools(db, server).length, problems };
}
