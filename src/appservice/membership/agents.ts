// Sets up an agent's Matrix user, and takes it down when the account is deleted.

import {
  type Actor,
  allAgents,
  type DeferredCall,
  findAgent,
  getAccountStatus,
  getDisplayName,
  type Rpc,
} from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import { listJoinedRooms, ownAgentsIn } from "../chat/joined-rooms.ts";
import { devices } from "../crypto/tables.ts";
import { homeserverAs, ignoreMatrixRejection } from "../homeserver.ts";
import { getAgentUserId, ownAgentName } from "../owner.ts";
import { matrixSettings } from "../settings.ts";
import { ensureDevice } from "../wire.ts";

interface Leaver {
  agent: string;
  rooms: string[];
  device: string | undefined;
}

/** Makes an agent's user ready to join a room. */
export const prepareAgent: Rpc<{ agent: string; encrypted: boolean }, void> = {
  name: "matrix.prepare-agent",
  async run(actor, { agent, encrypted }) {
    const config = findAgent(actor, ownAgentName(actor, agent) ?? "");
    if (!config) throw new UserError("not_found", "This agent is not in its owner's configuration.");
    await homeserverAs(actor, agent).register(getDisplayName(config));
    if (encrypted) await ensureDevice(actor, agent);
  },
};

/** The agents of a deleted account leave their rooms, and lose their devices and profiles. */
export function onMatrixDelete(actor: Actor): DeferredCall | undefined {
  if (!matrixSettings(actor.env)) return undefined;
  const rooms = listJoinedRooms(actor.db);
  const keyed = actor.db.select().from(devices).all();
  const agents = new Set([...listAgentUserIds(actor), ...keyed.map(({ agent }) => agent)]);
  const input = [...agents].map(
    (agent): Leaver => ({
      agent,
      rooms: rooms.filter(({ agents }) => agents.includes(agent)).map(({ id }) => id),
      device: keyed.find((device) => device.agent === agent)?.id,
    }),
  );
  return { name: withdrawAgents.name, input };
}

/** The configured agents, and those that were removed from the configuration but are still in a room. */
export function listAgentUserIds(actor: Actor): Set<string> {
  return new Set([
    ...allAgents(actor).map(({ name }) => getAgentUserId(actor, name)),
    ...listJoinedRooms(actor.db).flatMap((room) => ownAgentsIn(actor, room)),
  ]);
}

export const withdrawAgents: Rpc<Leaver[], void> = {
  name: "matrix.withdraw-agents",
  allowWhenInactive: true,
  async run(actor, leavers) {
    for (const { agent, rooms, device } of leavers) {
      const homeserver = homeserverAs(actor, agent);
      // Uses the homeserver's list, unless the owner has signed up again and may have the agent in new rooms.
      const gone = getAccountStatus(actor.db).closed !== undefined;
      const joined = (gone && (await homeserver.joinedRooms().catch(ignoreMatrixRejection))) || rooms;
      for (const room of joined)
        await homeserver.leave(room, "My owner has deleted their account.").catch(ignoreMatrixRejection);
      if (device) await homeserver.removeDevice(device).catch(ignoreMatrixRejection);
      if (!gone) continue;
      for (const field of ["displayname", "avatar_url"] as const)
        await homeserver.setProfile(field, "").catch(ignoreMatrixRejection);
    }
  },
};
