import { type AccountId, accountId } from "../actor/index.ts";
import { DEFAULT_AGENT } from "../cortex/index.ts";
import type { Matrix } from "./settings.ts";

/** The label of the accounts that Matrix users sign up for. */
export const ISSUER = "matrix";

export function accountOfPerson(user: string): AccountId {
  return accountId(ISSUER, user);
}

/** The user that people invite. It brings in their agent and leaves. */
export function frontDoor(matrix: Matrix): string {
  return `@${matrix.MATRIX_PREFIX}:${matrix.MATRIX_SERVER_NAME}`;
}

/** The id of an agent or a team holds its owner's account, so finding the Actor takes no look-up. */
export function toAgentUserId(matrix: Matrix, account: AccountId, name: string = DEFAULT_AGENT): string {
  // A localpart has no capitals, and a name has no dots.
  const lowered = name.replace(/[A-Z]/g, (capital) => `.${capital.toLowerCase()}`);
  return `@${matrix.MATRIX_PREFIX}_${account}_${lowered}:${matrix.MATRIX_SERVER_NAME}`;
}

/** Whose agent or team a user id stands for, and its name in their configuration, where it may not exist. */
export function parseAgentUserId(
  matrix: Matrix,
  user: string,
): { account: AccountId; name: string } | undefined {
  const [, account, lowered] = /^@[^_]+_([0-9a-f]{32})_((?:\.[a-z]|[a-z0-9_-]){1,32}):/.exec(user) ?? [];
  if (!account || !lowered) return undefined;
  const name = lowered.replace(/\.(.)/g, (_, letter: string) => letter.toUpperCase());
  const found = { account: account as AccountId, name };
  return user === toAgentUserId(matrix, found.account, name) ? found : undefined;
}

export function ownerOfAgent(matrix: Matrix, user: string): AccountId | undefined {
  return parseAgentUserId(matrix, user)?.account;
}

export function getLocalpart(user: string): string {
  return user.slice(1, user.indexOf(":"));
}

export function getServerName(user: string): string {
  return user.slice(user.indexOf(":") + 1);
}

export function isLocal(matrix: Matrix, user: string): boolean {
  return getServerName(user) === matrix.MATRIX_SERVER_NAME;
}

export function isOurs(matrix: Matrix, user: string): boolean {
  return (
    user === frontDoor(matrix) || (user.startsWith(`@${matrix.MATRIX_PREFIX}_`) && isLocal(matrix, user))
  );
}
