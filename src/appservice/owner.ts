import { type Actor, isOwnAccount } from "../actor/index.ts";
import { isPresent, type RoomState } from "./homeserver.ts";
import { requireMatrix } from "./settings.ts";
import {
  accountOfPerson,
  frontDoor,
  isOurs,
  ownerOfAgent,
  parseAgentUserId,
  toAgentUserId,
} from "./users.ts";

/** Whether a Matrix user is the person whose Actor this is, by signing up or by a link. */
export function isMatrixOwner(actor: Actor, user: string): boolean {
  return isOwnAccount(actor, accountOfPerson(user));
}

/** The name of the owner's agent or team that a Matrix user is, if it is one. */
export function ownAgentName(actor: Actor, user: string): string | undefined {
  const agent = parseAgentUserId(requireMatrix(actor.env), user);
  return agent?.account === actor.account ? agent.name : undefined;
}

/** The names of those users who are the owner's agents or teams. */
export function getAgentNames(actor: Actor, users: readonly string[]): string[] {
  return users.flatMap((user) => ownAgentName(actor, user) ?? []);
}

/** The default agent's, if no name is given. */
export function getAgentUserId(actor: Actor, name?: string): string {
  return toAgentUserId(requireMatrix(actor.env), actor.account, name);
}

export function getFrontDoor({ env }: Actor): string {
  return frontDoor(requireMatrix(env));
}

/** Whether a Matrix user is the front door or anyone's agent. */
export function isOurUser({ env }: Actor, user: string): boolean {
  return isOurs(requireMatrix(env), user);
}

/** Whether these are only the owner and the owner's agents. The front door is ignored. */
export function areOwnersUsers(actor: Actor, users: readonly string[]): boolean {
  const matrix = requireMatrix(actor.env);
  return users.every(
    (user) =>
      user === frontDoor(matrix) || isOwnAccount(actor, ownerOfAgent(matrix, user) ?? accountOfPerson(user)),
  );
}

/** Whether only the owner and their agents can read what is said in a room now. */
export function isPrivateState(actor: Actor, { members, historyVisibility }: RoomState): boolean {
  const present = members.filter(isPresent).map(({ user }) => user);
  return areOwnersUsers(actor, present) && historyVisibility !== "world_readable";
}
