import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import type { Work } from "../../platform/scheduler/queue.ts";
import { isDue } from "./health.ts";
import { findServer, type Server } from "./servers.ts";
import { singleFlight } from "./single-flight.ts";

const flight = singleFlight<void>();

/** Asks a server for its tools. How that went is stored as its state, and nothing is thrown. */
export function refresh(actor: Actor, server: Server): Promise<void> {
  return flight(actor.db, JSON.stringify([server.id, server.connection, server.tokens]), async () => {
    const { checkServer } = await import("./listing.ts");
    await checkServer(actor, server);
  });
}

/** It is never tried again by itself: a server that is down must not keep an idle account awake. */
export const refreshJob: Job<Actor> = {
  name: "mcp_refresh",
  async run(actor, id) {
    const server = findServer(actor.db, id);
    if (server && isDue(server, Date.now())) await refresh(actor, server);
  },
};

export function refreshWork(id: string): Work {
  return { lane: `mcp:${id}`, job: refreshJob.name, ref: id };
}
