import type { Actor } from "../../../actor/index.ts";
import { type Job, logError } from "../../../platform/index.ts";
import { homeserverAs } from "../../homeserver.ts";
import type { AgentInRoom } from "../../wire.ts";

/** The delay lets a quick answer reach the homeserver first, and lets one receipt cover several messages. */
const DELAY_MS = 400;

export function scheduleReceipt(actor: Actor, { agent, room }: AgentInRoom, event: string): void {
  const lane = `${receiptJob.name}:${room} ${agent}`;
  const ref = JSON.stringify([agent, room, event]);
  actor.agenda.schedule({ lane, job: receiptJob.name, ref }, Date.now() + DELAY_MS);
}

/** A lost receipt is not worth a retry: the next one covers it. */
export const receiptJob: Job<Actor> = {
  name: "matrix.receipt",
  async run({ env }, ref) {
    const [agent, room, event] = JSON.parse(ref) as [string, string, string];
    await homeserverAs({ env }, agent)
      .markRead(room, event)
      .catch((error: unknown) => logError("matrix.receipt", error, { room }));
  },
};
