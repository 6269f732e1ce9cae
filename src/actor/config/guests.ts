import { z } from "zod";

export const Guests = z
  .array(
    z
      .string()
      .regex(
        /^(\*|(\*|@[^\s:]+):\S{1,250}|[a-z]+:-?\d{1,20})$/,
        'must be a Matrix user id, "*:" and a server, a channel with ":" and a number, or "*"',
      ),
  )
  .max(500);

export function isListedGuest(guests: readonly string[] | undefined, user: string): boolean {
  const server = user.slice(user.indexOf(":"));
  return guests?.some((guest) => ["*", `*${server}`, user].includes(guest)) ?? false;
}
