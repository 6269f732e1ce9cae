// Where a schedule reports, as the user names it and as they are shown it.
import {
  type Actor,
  type ConversationAddress,
  type Destination,
  describeDestination,
  destinationAt,
  findDefaultChat,
  findDestination,
  isDestinationLost,
  losesEncryption,
  openConversation,
  possibleDestinations,
  readConversation,
  withChatName,
} from "../../actor/index.ts";
import type { Scope } from "../../cortex/index.ts";
import { inlineCode, UserError } from "../../platform/index.ts";
import type { Schedule } from "./store.ts";

interface ScheduleRequester {
  /** The conversation in which it was asked for. */
  home: { conversation: number; scope: Scope };
  /** The owner is asking, and nobody else will see the answer. */
  private: boolean;
  agent?: string | undefined;
}

const HERE = /^(here|this (chat|conversation|room|thread))$/i;

/** Undefined if the words mean the shared room that they were said in, where its reminders go anyway. */
export async function chooseDestination(
  actor: Actor,
  asker: ScheduleRequester,
  given: string,
): Promise<Destination | undefined> {
  const home = readConversation(actor.db, asker.home.conversation);
  if (!asker.private || asker.home.scope !== "owner") {
    if (HERE.test(given)) return undefined;
    throw new UserError(
      "forbidden",
      "Others can read this conversation, so its reminders stay here. To have one elsewhere, ask in private.",
    );
  }
  if (meansHome(given, home)) return withChatName(actor, destinationAt(actor, home));
  return findDestination(actor, given, asker.agent);
}

/** Said on Matrix, "Matrix" is this room, however many others there are. */
function meansHome(given: string, home: ConversationAddress): boolean {
  return HERE.test(given) || given.toLowerCase() === home.channel;
}

/** Why to ask, if a new schedule or a change to `old` could take words from an encrypted room to a chat that is not. */
export function reasonToConfirm(
  actor: Actor,
  asker: Pick<ScheduleRequester, "home" | "agent">,
  { to, text }: { to?: string | undefined; text?: string | undefined },
  old?: Schedule,
): string | undefined {
  const home = readConversation(actor.db, asker.home.conversation);
  const present = old?.conversation ? readConversation(actor.db, old.conversation) : undefined;
  let targets: ConversationAddress[] = [];
  if (to && meansHome(to, home)) targets = [home];
  else if (to) targets = possibleDestinations(actor, to, asker.agent).map(({ address }) => address);
  else if (old && text) targets = [present ?? findDefaultChat(actor)];
  const exposes = (from: ConversationAddress): boolean =>
    targets.some((target) => losesEncryption(actor, from, target));
  if (text && exposes(home)) return "This room is encrypted, and the chat that this goes to may not be.";
  if (present && exposes(present))
    return "It goes to an encrypted room now, and the new chat may not be one.";
  return undefined;
}

/** The change that sends a schedule there. `text` gives its title to a conversation that is new. */
export function reportingTo(
  { db }: Actor,
  destination: Destination | undefined,
  { text, scope }: Pick<Schedule, "text" | "scope">,
): Partial<Pick<Schedule, "conversation">> {
  if (!destination) return {};
  if (scope !== "owner")
    throw new UserError("forbidden", "That reminder is a shared room's, and stays there.");
  const { address, names } = destination;
  return { conversation: openConversation(db, address, names[0] ?? text).key };
}

export function confirmDestination(actor: Actor, destination: Destination | undefined): string {
  return destination ? ` It goes to ${describeDestination(actor, destination)}.` : "";
}

/** Where each of some schedules reports, for the owner's eyes. Each chat's name is asked for once. */
export async function fetchPlaces(
  actor: Actor,
  schedules: readonly Schedule[],
  quote = inlineCode,
): Promise<(schedule: Schedule) => string> {
  const keyOf = ({ conversation, scope }: Schedule): string => `${conversation} ${scope}`;
  const distinct = new Map(schedules.map((schedule) => [keyOf(schedule), schedule]));
  const places = new Map(
    await Promise.all(
      Array.from(distinct, async ([key, each]) => [key, await fetchPlace(actor, each, quote)] as const),
    ),
  );
  return (schedule) => places.get(keyOf(schedule)) ?? "";
}

async function fetchPlace(
  actor: Actor,
  { conversation, scope }: Schedule,
  quote: typeof inlineCode,
): Promise<string> {
  const usual = "where you last wrote in private";
  if (conversation === null) return usual;
  const destination = destinationAt(actor, readConversation(actor.db, conversation));
  const channel = describeDestination(actor, { ...destination, names: [] });
  if (scope !== "owner") return `a shared room on ${channel}`;
  if (isDestinationLost(actor, destination.address))
    return `${usual}, since its chat on ${channel} is gone or shared`;
  return describeDestination(actor, await withChatName(actor, destination), quote);
}
