import type { Actor } from "../../../actor/index.ts";
import type { Local } from "../client/connection.ts";
import { listServers, type Server } from "../servers.ts";
import { getComputerSocket } from "./socket.ts";

/** Why a server on a computer cannot be used just now. It is never stored: a socket can go without a word. */
export function describeAbsence(actor: Actor, { computer, running }: Local): string | undefined {
  if (!getComputerSocket(actor, computer))
    return `The computer "${computer}" is not connected. \`dormouse connect\` has to be running there.`;
  return running ? undefined : `It is not running on the computer "${computer}".`;
}

/** The servers as they are now. One that is absent counts as just tried, so nothing asks it for its tools. */
export function currentServers(actor: Actor): Server[] {
  return listServers(actor.db).map((server) => {
    const fault = server.connection.local && describeAbsence(actor, server.connection.local);
    return fault ? { ...server, state: "failing", fault, detail: null, checkedAt: Date.now() } : server;
  });
}

export function serversOn({ db }: Actor, computer: string): Server[] {
  return listServers(db).filter(({ connection }) => connection.local?.computer === computer);
}
