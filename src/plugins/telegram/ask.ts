// Puts messages to the inbox in the order that they came, though files take a while and an album comes in parts.

import { eq } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { isLaneEmpty } from "../../platform/scheduler/queue.ts";
import { roomScope } from "../../actor/audience/audience.ts";
import { openConversation } from "../../actor/conversations/conversations.ts";
import { findAsked, reviseQuestion } from "../../actor/inbox/edits.ts";
import { logError } from "../../platform/log.ts";
import { post } from "../../actor/outbox/outbox.ts";
import { withQuotation } from "../../actor/runs/own-words.ts";
import { isCommand, receive, type Typed } from "../../actor/inbox/receive.ts";
import { shownAs } from "../../actor/outbox/sent-parts.ts";
import { keepSentFile } from "../../actor/workspace/uploads.ts";
import { hash } from "../../platform/hash.ts";
import { readMessage } from "../../cortex/messages/messages.ts";
import { rateLimit } from "../../platform/rate-limit.ts";
import { Refusal } from "../../platform/errors.ts";
import { botOf } from "./bot.ts";
import type { Asking } from "./events.ts";
import { CHANNEL, scopeOf, TAKE_JOB } from "./place.ts";
import { pending } from "./tables.ts";

type Pending = typeof pending.$inferSelect;

/** Nothing says that an album is complete, except that no more of it comes. */
const ALBUM_QUIET_MS = 1500;
/** How often Telegram is asked for a file, before the rest goes on without. */
const TRIES = 4;

const mayTellGuest = rateLimit(1 / 20, 3);

export function ask(actor: Actor, asking: Asking): void {
  const { db, agenda } = actor;
  const lane = `${TAKE_JOB}:${asking.address.name}`;
  const waits = asking.file || asking.album || (!isLaneEmpty(db, lane) && !isCommand(actor, asking));
  if (waits) {
    const { key } = db.insert(pending).values({ asking, at: Date.now() }).returning().get();
    agenda.enqueue({ lane, job: TAKE_JOB, ref: String(key) });
  } else put(actor, asking, []);
}

export function revise(actor: Actor, asking: Asking, id: string): void {
  const { db } = actor;
  const waiting = allPending(actor).find((row) => row.asking.id === asking.id);
  if (waiting) db.update(pending).set({ asking }).where(eq(pending.key, waiting.key)).run();
  else if (mayStillAsk(actor, asking))
    unlessRefused(actor, { ...asking, id }, () =>
      reviseQuestion(actor, CHANNEL, asking.id, { ...questionOf(actor, asking), id }),
    );
}

/** An edit is answered with the rights of the message that it changes, which its sender may have lost. */
function mayStillAsk(actor: Actor, { id, guest }: Asking): boolean {
  return guest === undefined || findAsked(actor, CHANNEL, id)?.run.setup?.guest === guest;
}

export async function take(actor: Actor, key: number, failures: number): Promise<void> {
  const { db } = actor;
  let parts = partsWith(actor, key);
  for (let wait = waitFor(parts); wait > 0; wait = waitFor(parts)) {
    await scheduler.wait(wait);
    parts = partsWith(actor, key);
  }
  const files = new Map<number, string | Refusal>();
  for (const part of parts.some(({ asking }) => asking.addressed) ? parts : []) {
    const kept = await keep(actor, part).catch((error: unknown) => refusalOf(error, failures));
    if (kept) files.set(part.key, kept);
  }

  db.transaction(() => {
    // Edits and forgetting have not waited for the downloads.
    const left = parts.flatMap((part) =>
      db.delete(pending).where(eq(pending.key, part.key)).returning().all(),
    );
    const addressed = left.map(({ asking }) => asking).filter((asking) => asking.addressed);
    const lead = addressed.find(({ text }) => text !== "") ?? addressed[0];
    if (lead)
      put(
        actor,
        lead,
        left.flatMap((part) => files.get(part.key) ?? []),
      );
  });
}

function put(actor: Actor, asking: Asking, files: (string | Refusal)[]): void {
  const { address, agent, guest, speaker, recording } = asking;
  const attachments = files.filter((file) => typeof file === "string");
  const refusal = files.find((file) => file instanceof Refusal);
  const question = questionOf(actor, asking);
  const names = attachments.map((path) => path.slice(path.lastIndexOf("/") + 1));
  unlessRefused(actor, asking, () => {
    if (refusal) throw new Refusal(refusal.code, `I could not take that file. ${refusal.message}`);
    receive(actor, address, {
      ...{ ...question, agent, guest, speaker, recording },
      text: question.text || (recording ? "" : `[Sent ${names.join(", ")}]`),
      attachments: attachments.length > 0 ? attachments : undefined,
    });
  });
}

function questionOf(actor: Actor, asking: Asking): Pick<Typed, "id" | "text" | "scope" | "untrusted"> {
  const { id, text, quoted, untrusted, address } = asking;
  const question = { id, text, scope: scopeOf(address.room), untrusted };
  if (!quoted || isCommand(actor, asking)) return question;
  const seq = quoted.bots && shownAs(actor.db, quoted.bots)?.message;
  return {
    ...question,
    text: withQuotation(text, quoted.bots ? "you" : quoted.from, quoted.text),
    // An agent's own words are as trustworthy as the turn that wrote them.
    untrusted: untrusted || !seq || readMessage(actor.db, seq).untrusted,
  };
}

function unlessRefused(actor: Actor, { id, address, guest }: Asking, act: () => void): void {
  try {
    act();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (guest && !mayTellGuest(actor.db)) return;
    const { key: conversation } = openConversation(actor.db, address, error.message);
    const notice = {
      id: `refused-${id}`,
      text: error.message,
      conversation,
      scope: roomScope(address),
      run: null,
    };
    post(actor, { ...notice, role: "notice" }, { about: id });
  }
}

async function keep(actor: Actor, { key, asking: { file, address } }: Pending): Promise<string | undefined> {
  if (!file) return undefined;
  return keepSentFile(actor, file, {
    scope: scopeOf(address.room),
    folder: `${CHANNEL}/${hash("upload", file.origin).slice(0, 12)}`,
    download: (maxBytes) => botOf(actor.env).download(file.id, maxBytes),
    isWanted: () => partsWith(actor, key).length > 0,
  });
}

function refusalOf(error: unknown, failures: number): Refusal {
  if (error instanceof Refusal) return error;
  if (failures < TRIES) throw error;
  logError("telegram.download", error);
  return new Refusal("not_found", "Telegram did not hand it over. Please send it again.");
}

/** A message, with the rest of its album. */
function partsWith(actor: Actor, key: number): Pending[] {
  const all = allPending(actor);
  const first = all.find((row) => row.key === key);
  if (!first?.asking.album) return first ? [first] : [];
  const { album, address } = first.asking;
  return all.filter(({ asking }) => asking.album === album && asking.address.name === address.name);
}

function waitFor(parts: Pending[]): number {
  const last = parts.at(-1);
  return last?.asking.album ? last.at + ALBUM_QUIET_MS - Date.now() : 0;
}

function allPending({ db }: Actor): Pending[] {
  return db.select().from(pending).orderBy(pending.key).all();
}
