import { z } from "zod";
import type { Actor } from "../../../actor/index.ts";
import { readEvent } from "../../events.ts";
import { homeserverAs, ignoreMatrixRejection } from "../../homeserver.ts";
import { requireMatrix } from "../../settings.ts";
import { type AgentInRoom, decryptEvent } from "../../wire.ts";
import { type EventMeta, findLine, type LogEntry, logMessage } from "../threads/thread-log.ts";
import { type ParsedEvent, parseEvent } from "./parse-event.ts";

const Bundled = z.object({ unsigned: z.object({ "m.relations": z.object({ "m.replace": z.unknown() }) }) });

/** Fetches a line's thread and the message that it replies to, if they are not in the log. */
export async function backfillThread(actor: Actor, place: AgentInRoom, line: LogEntry): Promise<void> {
  const { room, thread, replyTo } = line;
  const homeserver = homeserverAs(actor, place.agent);
  const missing = [thread, replyTo].filter(
    (id): id is string => id !== null && !findLine(actor.db, room, id),
  );
  if (missing.length === 0) return;
  const [named, threaded] = await Promise.all([
    Promise.all(missing.map((id) => homeserver.event(room, id).catch(ignoreMatrixRejection))),
    thread && missing.includes(thread) ? homeserver.thread(room, thread).catch(ignoreMatrixRejection) : [],
  ]);
  for (const raw of [...(threaded ?? []).reverse(), ...named]) {
    const event = await decryptRaw(actor, place, raw);
    const replacement = Bundled.safeParse(raw).data?.unsigned["m.relations"]["m.replace"];
    const edit = await decryptRaw(actor, place, replacement);
    // Later messages will arrive as usual. Logging them now would make them look already handled.
    if (event?.meaning.kind !== "message" || event.at >= line.at) continue;
    const { words } =
      edit?.meaning.kind === "edit" && edit.sender === event.sender ? edit.meaning : event.meaning;
    logMessage(actor, { ...event, room, private: line.private }, { ...event.meaning, words });
  }
}

async function decryptRaw(
  actor: Actor,
  place: AgentInRoom,
  raw: unknown,
): Promise<(Pick<EventMeta, "id" | "sender" | "at"> & { meaning: ParsedEvent }) | undefined> {
  const event = readEvent(requireMatrix(actor.env), raw);
  if (event?.kind !== "message") return undefined;
  const opened = await decryptEvent(actor, place, event, event.at);
  try {
    const meaning = opened.status === "readable" && parseEvent(opened.type, opened.content);
    return meaning ? { ...event, meaning } : undefined;
  } catch (error) {
    if (error instanceof z.ZodError) return undefined;
    throw error;
  }
}
