// Making a room or a space, and letting others into it.

import { z } from "zod";
import type { Actor } from "../../actor/index.ts";
import { kv } from "../../platform/index.ts";
import { ignoreMatrixRejection } from "../homeserver.ts";
import { getAgentUserId } from "../owner.ts";
import { ensureDevice } from "../wire.ts";
import { homeserverAsAgent } from "./profiles.ts";

const OWNER_LEVEL = 100;
/** Enough to rename the room and to promote the next agent, but below the owner's level. */
const AGENT_LEVEL = 50;
const LABEL = "dormouse.founding";

const Levels = z.looseObject({
  users: z.record(z.string(), z.number()).default({}),
  events: z.record(z.string(), z.number()).default({}),
});

const Creators = z.array(z.string()).catch([]);

/** By purpose, the labels of rooms whose creation has started and not finished. */
const begun = kv<Record<string, string>>("matrix-founding");

export interface RoomSpec {
  name: string;
  topic?: string | undefined;
  type?: string;
  encrypted: boolean;
}

/**
 * Making a room cannot be repeated safely, so the room is labelled, and looked for if an earlier try gave no answer.
 * `record` is called in the transaction that ends the attempt.
 */
export async function createMatrixRoom(
  actor: Actor,
  { founder, purpose }: { founder: string; purpose: string },
  { name, topic, type, encrypted }: RoomSpec,
  record: (id: string) => void,
): Promise<string> {
  const { db } = actor;
  const { [purpose]: earlier, ...others } = begun.read(db) ?? {};
  const label = earlier ?? crypto.randomUUID();
  begun.write(db, { ...others, [purpose]: label });
  if (encrypted) await ensureDevice(actor, getAgentUserId(actor, founder));
  const encryption = { type: "m.room.encryption", content: { algorithm: "m.megolm.v1.aes-sha2" } };
  const id =
    (earlier && (await findLabelled(actor, founder, label))) ||
    (await homeserverAsAgent(actor, founder).createRoom({
      name,
      topic,
      preset: "private_chat",
      creation_content: { type, [LABEL]: label },
      initial_state: encrypted ? [encryption] : [],
    }));
  db.transaction(() => {
    begun.write(db, others);
    record(id);
  });
  return id;
}

/** Has one agent bring in another. */
export async function addAgentToRoom(actor: Actor, room: string, host: string, agent: string): Promise<void> {
  const homeserver = homeserverAsAgent(actor, host);
  const user = getAgentUserId(actor, agent);
  if ((await homeserver.state(room)).encrypted) await ensureDevice(actor, user);
  // Refused if the agent is already there. After any other refusal, the join below fails too.
  await homeserver.invite(room, user).catch(ignoreMatrixRejection);
  await homeserverAsAgent(actor, agent).join(room);
}

/** Puts the owners above the agents, as far as the host's own power goes. */
export async function setPowerLevels(
  actor: Actor,
  room: string,
  host: string,
  { owners, agents }: { owners: readonly string[]; agents: readonly string[] },
): Promise<void> {
  const homeserver = homeserverAsAgent(actor, host);
  const levels = Levels.parse((await homeserver.stateEvent(room, "m.room.power_levels"))?.content);
  const creation = await homeserver.stateEvent(room, "m.room.create");
  const users = { ...levels.users };
  const creators = [creation?.sender, ...Creators.parse(creation?.content.additional_creators)];
  // From room version 12 on a creator is above all levels, and must not be given one.
  const isAbove = (user: string): boolean => creators.includes(user) && !(user in users);
  const self = getAgentUserId(actor, host);
  const reach = isAbove(self) ? OWNER_LEVEL : (users[self] ?? 0);
  // An upgrade leaves the old room's creator with no level in the new one.
  if (reach < AGENT_LEVEL) return;
  for (const owner of owners) if (!isAbove(owner)) users[owner] ??= Math.min(OWNER_LEVEL, reach);
  for (const user of agents.map((name) => getAgentUserId(actor, name))) {
    if (!isAbove(user) && (user === self || !(user in users))) users[user] = Math.min(AGENT_LEVEL, reach);
  }
  const events = {
    ...levels.events,
    ...(reach >= OWNER_LEVEL && { "m.room.power_levels": AGENT_LEVEL }),
    // In such a room only the creator may upgrade at first, so the owner is allowed to as well.
    ...(isAbove(self) && { "m.room.tombstone": OWNER_LEVEL }),
  };
  await homeserver.setState(room, "m.room.power_levels", { ...levels, users, events });
}

async function findLabelled(actor: Actor, founder: string, label: string): Promise<string | undefined> {
  const homeserver = homeserverAsAgent(actor, founder);
  for (const room of await homeserver.joinedRooms()) {
    if ((await homeserver.stateEvent(room, "m.room.create"))?.content[LABEL] === label) return room;
  }
  return undefined;
}
