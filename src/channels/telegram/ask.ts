// Puts messages to the inbox in the order that they came, though files take a while and an album comes in parts.

import { eq } from "drizzle-orm";
import {
  type Actor,
  editQuestion,
  findAskedTurn,
  findSentPart,
  isCommand,
  keepSentFile,
  openConversation,
  post,
  receive,
  roomScope,
  type TypedMessage,
  withQuotation,
} from "../../actor/index.ts";
import { readMessage } from "../../cortex/index.ts";
import { hash, isLaneEmpty, logError, rateLimit, UserError } from "../../platform/index.ts";
import { getBot } from "./bot.ts";
import type { AgentRequest } from "./events.ts";
import { DRAIN_JOB, TELEGRAM_CHANNEL, toTelegramScope } from "./place.ts";
import { pending } from "./tables.ts";

type Pending = typeof pending.$inferSelect;

/** Nothing says that an album is complete, except that no more of it comes. */
const ALBUM_QUIET_MS = 1500;
/** How often Telegram is asked for a file, before the rest goes on without. */
const TRIES = 4;

const mayTellGuest = rateLimit(1 / 20, 3);

export function dispatchMessage(actor: Actor, asking: AgentRequest): void {
  const { db, agenda } = actor;
  const lane = `${DRAIN_JOB}:${asking.address.name}`;
  const waits = asking.file || asking.album || (!isLaneEmpty(db, lane) && !isCommand(actor, asking));
  if (waits) {
    const { key } = db.insert(pending).values({ asking, at: Date.now() }).returning().get();
    agenda.enqueue({ lane, job: DRAIN_JOB, ref: String(key) });
  } else submitMessage(actor, asking, []);
}

export function revise(actor: Actor, asking: AgentRequest, id: string): void {
  const { db } = actor;
  const waiting = allPending(actor).find((row) => row.asking.id === asking.id);
  if (waiting) db.update(pending).set({ asking }).where(eq(pending.key, waiting.key)).run();
  else if (mayStillAsk(actor, asking))
    unlessRefused(actor, { ...asking, id }, () =>
      editQuestion(actor, TELEGRAM_CHANNEL, asking.id, { ...buildQuestion(actor, asking), id }),
    );
}

/** An edit is answered with the rights of the message that it changes, which its sender may have lost. */
function mayStillAsk(actor: Actor, { id, guest }: AgentRequest): boolean {
  return guest === undefined || findAskedTurn(actor, TELEGRAM_CHANNEL, id)?.run.setup?.guest === guest;
}

export async function drainPending(actor: Actor, key: number, failures: number): Promise<void> {
  const { db } = actor;
  let parts = partsWith(actor, key);
  for (let wait = waitFor(parts); wait > 0; wait = waitFor(parts)) {
    await scheduler.wait(wait);
    parts = partsWith(actor, key);
  }
  const files = new Map<number, string | UserError>();
  for (const part of parts.some(({ asking }) => asking.addressed) ? parts : []) {
    const kept = await storeUpload(actor, part).catch((error: unknown) => toDownloadError(error, failures));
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
      submitMessage(
        actor,
        lead,
        left.flatMap((part) => files.get(part.key) ?? []),
      );
  });
}

function submitMessage(actor: Actor, asking: AgentRequest, files: (string | UserError)[]): void {
  const { address, agent, guest, speaker, recording } = asking;
  const attachments = files.filter((file) => typeof file === "string");
  const refusal = files.find((file) => file instanceof UserError);
  const question = buildQuestion(actor, asking);
  const names = attachments.map((path) => path.slice(path.lastIndexOf("/") + 1));
  unlessRefused(actor, asking, () => {
    if (refusal) throw new UserError(refusal.code, `I could not take that file. ${refusal.message}`);
    receive(actor, address, {
      ...{ ...question, agent, guest, speaker, recording },
      text: question.text || (recording ? "" : `[Sent ${names.join(", ")}]`),
      attachments: attachments.length > 0 ? attachments : undefined,
    });
  });
}

function buildQuestion(
  actor: Actor,
  asking: AgentRequest,
): Pick<TypedMessage, "id" | "text" | "scope" | "untrusted"> {
  const { id, text, quoted, untrusted, address } = asking;
  const question = { id, text, scope: toTelegramScope(address.room), untrusted };
  if (!quoted || isCommand(actor, asking)) return question;
  const seq = quoted.bots && findSentPart(actor.db, quoted.bots)?.message;
  return {
    ...question,
    text: withQuotation(text, quoted.bots ? "you" : quoted.from, quoted.text),
    // An agent's own words are as trustworthy as the turn that wrote them.
    untrusted: untrusted || !seq || readMessage(actor.db, seq).untrusted,
  };
}

function unlessRefused(actor: Actor, { id, address, guest }: AgentRequest, act: () => void): void {
  try {
    act();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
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

async function storeUpload(
  actor: Actor,
  { key, asking: { file, address } }: Pending,
): Promise<string | undefined> {
  if (!file) return undefined;
  return keepSentFile(actor, file, {
    scope: toTelegramScope(address.room),
    folder: `${TELEGRAM_CHANNEL}/${hash("upload", file.origin).slice(0, 12)}`,
    download: (maxBytes) => getBot(actor.env).download(file.id, maxBytes),
    isWanted: () => partsWith(actor, key).length > 0,
  });
}

function toDownloadError(error: unknown, failures: number): UserError {
  if (error instanceof UserError) return error;
  if (failures < TRIES) throw error;
  logError("telegram.download", error);
  return new UserError("not_found", "Telegram did not hand it over. Please send it again.");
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
