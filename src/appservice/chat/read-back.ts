import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { readEvent } from "../events.ts";
import { homeserverAs, ignoreRejection } from "../homeserver.ts";
import { requireMatrix } from "../settings.ts";
import { openEvent, type Seat } from "../wire.ts";
import { type Meaning, meaningOf } from "./meaning.ts";
import { type Arrival, findLine, type Line, logMessage } from "./thread-log.ts";

const Bundled = z.object({ unsigned: z.object({ "m.relations": z.object({ "m.replace": z.unknown() }) }) });

/** Fills in what a line builds on and the agent was not there for: its thread, and the message that it replies to. */
export async function readBack(actor: Actor, seat: Seat, line: Line): Promise<void> {
  const { room, thread, replyTo } = line;
  const homeserver = homeserverAs(actor, seat.agent);
  const missing = [thread, replyTo].filter(
    (id): id is string => id !== null && !findLine(actor.db, room, id),
  );
  if (missing.length === 0) return;
  const [named, threaded] = await Promise.all([
    Promise.all(missing.map((id) => homeserver.event(room, id).catch(ignoreRejection))),
    thread && missing.includes(thread) ? homeserver.thread(room, thread).catch(ignoreRejection) : [],
  ]);
  for (const raw of [...(threaded ?? []).reverse(), ...named]) {
    const [event, edit] = [
      await open(actor, seat, raw),
      await open(actor, seat, Bundled.safeParse(raw).data?.unsigned["m.relations"]["m.replace"]),
    ];
    // What came after the line is on its way, and must not be taken for old.
    if (event?.meaning.kind !== "message" || event.at >= line.at) continue;
    const { words } =
      edit?.meaning.kind === "edit" && edit.sender === event.sender ? edit.meaning : event.meaning;
    logMessage(actor, { ...event, room, private: line.private }, { ...event.meaning, words });
  }
}

async function open(
  actor: Actor,
  seat: Seat,
  raw: unknown,
): Promise<(Pick<Arrival, "id" | "sender" | "at"> & { meaning: Meaning }) | undefined> {
  const event = readEvent(requireMatrix(actor.env), raw);
  if (event?.kind !== "message") return undefined;
  const opened = await openEvent(actor, seat, event, event.at);
  try {
    const meaning = opened.status === "readable" && meaningOf(opened.type, opened.content);
    return meaning ? { ...event, meaning } : undefined;
  } catch (error) {
    if (error instanceof z.ZodError) return undefined;
    throw error;
  }
}
