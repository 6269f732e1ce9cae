import type { Actor } from "../actor/interfaces/actor.ts";
import { isOwn } from "../actor/linking/links.ts";
import { isPresent, type RoomState } from "./homeserver.ts";
import { requireMatrix } from "./settings.ts";
import { accountOfPerson, agentBehind, frontDoor, ownerOfAgent } from "./users.ts";

/** Whether a Matrix user is the person whose Actor this is, by signing up or by a link. */
export function isOwner(actor: Actor, user: string): boolean {
  return isOwn(actor, accountOfPerson(user));
}

/** The name of the owner's agent or team that a Matrix user is, if it is one. */
export function ownAgentName(actor: Actor, user: string): string | undefined {
  const agent = agentBehind(requireMatrix(actor.env), user);
  return agent?.account === actor.account ? agent.name : undefined;
}

/** Whether these are only the owner and the owner's agents. The front door is not audience. */
export function isHousehold(actor: Actor, users: readonly string[]): boolean {
  const matrix = requireMatrix(actor.env);
  return users.every(
    (user) => user === frontDoor(matrix) || isOwn(actor, ownerOfAgent(matrix, user) ?? accountOfPerson(user)),
  );
}

/** Whether nobody but the household can read what is said in a room now. */
export function isPrivate(actor: Actor, { members, historyVisibility }: RoomState): boolean {
  const present = members.filter(isPresent).map(({ user }) => user);
  return isHousehold(actor, present) && historyVisibility !== "world_readable";
}
