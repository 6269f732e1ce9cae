import { type Actor, redactKnownSecrets } from "../../../actor/index.ts";
import { clipToTokens } from "../../../cortex/index.ts";
import { findServer, type Server, updateServer } from "../servers.ts";

const FRESH_MS = 5 * 60_000;
const FIRST_RETRY_MS = 2000;
const DETAIL_TOKENS = 150;

/** Why a server cannot be used. The message is in Dormouse's words, and the cause may be in the server's. */
export class Outage extends Error {
  readonly state: Server["state"];

  constructor(state: Server["state"], fault: string, cause?: unknown) {
    super(fault, { cause });
    this.state = state;
  }
}

/** Whether to ask a server for its tools again. One that is down is asked less and less often. */
export function isDue({ state, failures, checkedAt }: Server, now: number): boolean {
  if (state === "connecting") return true;
  const wait = state === "ready" ? FRESH_MS : Math.min(FRESH_MS, FIRST_RETRY_MS * 2 ** (failures - 1));
  return now - checkedAt >= wait;
}

/** Records an outage, unless the server's settings have changed since the request was made. */
export function noteOutage(actor: Actor, server: Server, outage: Outage): void {
  const now = findServer(actor.db, server.id);
  if (!now || JSON.stringify(now.connection) !== JSON.stringify(server.connection)) return;
  updateServer(actor.db, server, {
    state: outage.state,
    fault: outage.message,
    detail: outage.cause === undefined ? null : describeError(actor, outage.cause),
    failures: now.failures + 1,
    checkedAt: Date.now(),
  });
}

/** An error's message, which may be a server's and may echo a credential. */
export function describeError(actor: Actor, error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  const cause =
    error instanceof Outage && error.cause !== undefined ? ` ${describeError(actor, error.cause)}` : "";
  return clipToTokens(redactKnownSecrets(actor, text) + cause, DETAIL_TOKENS);
}
