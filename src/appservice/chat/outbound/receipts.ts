import type { Actor } from "../../../actor/index.ts";
import { type Job, logError } from "../../../platform/index.ts";
import { homeserverAs } from "../../homeserver.ts";
import type { AgentInRoom } from "../../wire.ts";

/** Leaves the homeserver free for a quick answer, and lets one receipt stand for a quick exchange. */
const DELAY_MS = 400;

export function scheduleReceipt(actor: Actor, { agent, room }: AgentInRoom, event: string): void {
  const work = {
    lane: `${receiptJob.name}:${room} ${agent}`,
    job: receiptJob.name,
    ref: JSON.stringify([agent, room, event]),
  };
  actor.agenda.schedule(work, Date.now() + DELAY_MS);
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
