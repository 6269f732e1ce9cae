// The ids of people and rooms in the configuration. Each channel says what its own look like.
import { z } from "zod";
import type { Actor } from "../interfaces/actor.ts";
import type { IdFormat } from "../interfaces/channel.ts";
import { formatPath } from "./diff.ts";

const EVERYONE: IdFormat = { pattern: /^\*$/, description: '"*"' };

export const Guests = z.array(z.string()).max(500);

export function* checkGuests(actor: Actor, path: string[], guests: readonly string[] = []): Iterable<string> {
  const formats = [...actor.channels.flatMap(({ ids }) => ids?.user ?? []), EVERYONE];
  for (const [position, guest] of guests.entries())
    yield* checkId([...path, "guests", position], guest, formats);
}

export function checkRoomId(actor: Actor, path: string[], id: string): Iterable<string> {
  const formats = actor.channels.flatMap(({ ids }) => ids?.room ?? []);
  return checkId([...path, "id"], id, formats);
}

export function isListedGuest(actor: Actor, guests: readonly string[] | undefined, user: string): boolean {
  const entries = ["*", user, ...actor.channels.flatMap(({ ids }) => ids?.toWildcard?.(user) ?? [])];
  return guests?.some((guest) => entries.includes(guest)) ?? false;
}

function* checkId(path: PropertyKey[], id: string, formats: IdFormat[]): Iterable<string> {
  if (formats.some(({ pattern }) => pattern.test(id))) return;
  const choices = formats.map(({ description }, n) =>
    n > 0 && n === formats.length - 1 ? `or ${description}` : description,
  );
  yield `${formatPath(path)}: must be ${choices.join(", ")}`;
}
