import type { Actor } from "../../../actor/index.ts";
import type { AgendaWork, Job } from "../../../platform/index.ts";
import { isDue } from "../client/health.ts";
import { singleFlight } from "../client/single-flight.ts";
import { findServer, type Server } from "../servers.ts";

const flight = singleFlight<void>();

/** Asks a server for its tools. How that went is stored as its state, and nothing is thrown. */
export function refresh(actor: Actor, server: Server): Promise<void> {
  return flight(actor.db, JSON.stringify([server.id, server.connection, server.tokens]), async () => {
    const { checkServer } = await import("../client/listing.ts");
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

export function refreshWork(id: string): AgendaWork {
  return { lane: `mcp:${id}`, job: refreshJob.name, ref: id };
}
