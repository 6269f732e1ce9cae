import { and, eq } from "drizzle-orm";
import {
  appendMessage,
  collectMessageTexts,
  type Message,
  makeRecallable,
  type NewMessage,
  readMessage,
} from "../../cortex/messages/messages.ts";
import { type Database, param, params, prepared } from "../../platform/db/database.ts";
import { logError } from "../../platform/log.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { quoteCalls } from "../approvals/buttons.ts";
import { roomScope } from "../audience/audience.ts";
import { findFallbackChat, losesEncryption, openMainChat } from "../audience/places.ts";
import {
  API_CHANNEL,
  type Conversation,
  markActive,
  readConversation,
} from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findChannel, Undeliverable } from "../interfaces/channel.ts";
import type { Eraser } from "../interfaces/eraser.ts";
import { readSteps } from "../runs/steps.ts";
import { type Delivery, deliverContent } from "./deliver.ts";
import { listSentParts, reserveSentPart } from "./sent-parts.ts";
import { outbox } from "./tables.ts";

const WITHHELD =
  "I had a private message for this conversation, but others can read it now, so I have not sent it. Ask me in private.";
const ELSEWHERE = "(This was meant for another conversation, which is gone or no longer private.)";
const KEPT_BACK =
  "I had a reminder or a report for an encrypted room, which is gone or no longer private. This chat is not encrypted, so I have not put it here. It is in the web chat, or you can ask me for it.";
const FORGOTTEN = "This answer was forgotten before I had finished sending it.";
const MOVED = "-moved";
const DELIVERY_WAIT_MS = 15_000;
const POLL_MS = 50;

type OutboxItem = typeof outbox.$inferSelect;

const BY_ID = eq(outbox.id, param("id"));
const select = prepared((db) => db.select().from(outbox).where(BY_ID));
const insert = prepared((db) =>
  db
    .insert(outbox)
    .values(
      params("id", "conversation", "scope", "text", "choices", "attachments", "message", "question", "note"),
    )
    .onConflictDoNothing(),
);
/** Matches the text too, since a newer item can take the same id while this one is being sent. */
const remove = prepared((db) =>
  db.delete(outbox).where(and(BY_ID, eq(outbox.message, param("message")), eq(outbox.text, param("text")))),
);

export const sendJob: Job<Actor> = { name: "send", run: send };

export interface PostOptions {
  /** The messages that it answers. They are added to the search index together with it, in one write. */
  questions?: readonly Pick<Message, "seq" | "id">[];
  /** Sends it as a note, which alerts nobody and replaces the last note of this name. */
  note?: string;
  /** The id of a message that it is about, and that is not in the transcript yet. */
  about?: string;
}

/**
 * The one way to say something to a user: adds it to the transcript and queues it for its channel, with the files
 * that are its `attachments`. Call it in the transaction that records the work as done, with an id derived from that work.
 */
export function post(
  actor: Actor,
  message: Omit<NewMessage, "at">,
  { questions = [], note, about }: PostOptions = {},
): number {
  const { db, agenda } = actor;
  const { id, conversation, scope, text, choices, attachments } = message;
  const seq = appendMessage(db, { ...message, at: Date.now() });
  const transport = findChannel(actor, readConversation(db, conversation))?.transport;
  if (transport) {
    // A note quotes a transcript or a summary, so it is not reworded.
    const worded = (message.role === "notice" && !note && transport.reword?.(actor, text)) || text;
    const question = questions.at(-1)?.id ?? about ?? null;
    insert(db).run({
      ...{ id, conversation, scope, message: seq, question, note: note ?? null },
      // Clients that read the transcript show the calls themselves, from the list of approvals.
      text: joinParagraphs(worded, ...quoteCalls(db, choices ?? [])),
      choices: choices?.length ? JSON.stringify(choices) : null,
      attachments: attachments?.length ? JSON.stringify(attachments) : null,
    });
    agenda.enqueue({ lane: sendLane(conversation), job: sendJob.name, ref: id });
  }
  markActive(db, conversation);
  makeRecallable(db, [...questions.map((question) => question.seq), seq]);
  return seq;
}

/** Whether a message has yet to be taken or refused by its channel. */
function isWaiting(db: Database, id: string): boolean {
  return select(db).get({ id }) !== undefined;
}

/** Waits a while for a message to leave the outbox, so that a tool can tell the model what became of it. */
export async function waitForDelivery(db: Database, id: string): Promise<"sent" | "refused" | "waiting"> {
  for (const end = Date.now() + DELIVERY_WAIT_MS; isWaiting(db, id); await scheduler.wait(POLL_MS)) {
    if (Date.now() > end) return "waiting";
  }
  return listSentParts(db, id).length > 0 ? "sent" : "refused";
}

export function sendLane(conversation: number): string {
  return `send:${conversation}`;
}

/**
 * Cancels a message that has not been fully sent. Part of it may be showing, and the next message with its id replaces
 * that.
 */
export function cancelPost(db: Database, id: string): void {
  const item = select(db).get({ id });
  if (!item) return;
  remove(db).run(item);
  reserveSentPart(db, id, 0);
}

export const outboxEraser: Eraser = {
  *find(actor, { touches, replies, messages }) {
    for (const item of actor.db.select().from(outbox).all()) {
      if (replies.has(item.id) || messages.has(item.message) || collectMessageTexts(item).some(touches))
        yield { erase: () => eraseItem(actor, item) };
    }
  },
};

/** If a draft of the message is showing, it is replaced by a notice, so that it does not stay half written. */
function eraseItem({ db, agenda }: Actor, item: OutboxItem): void {
  remove(db).run(item);
  if (!listSentParts(db, item.id).some(({ handle, message }) => handle && !message)) return;
  insert(db).run({ ...item, text: FORGOTTEN, choices: null, attachments: null });
  agenda.enqueue({ lane: sendLane(item.conversation), job: sendJob.name, ref: item.id });
}

async function send(actor: Actor, id: string): Promise<void> {
  const { db } = actor;
  const item = select(db).get({ id });
  if (!item) return;
  try {
    await deliver(actor, item);
  } catch (error) {
    if (!(error instanceof Undeliverable)) throw error;
    logError("outbox.undeliverable", error, { id });
    if (readMessage(db, item.message).job) await postElsewhere(actor, item.message);
  }
  remove(db).run(item);
}

/**
 * Posts a job's undeliverable report to another private chat. Nobody is waiting for it, so its loss would go unnoticed.
 */
async function postElsewhere(actor: Actor, seq: number): Promise<void> {
  const { db } = actor;
  const { id, conversation } = readMessage(db, seq);
  const lost = readConversation(db, conversation);
  const isSafe = (place: Conversation): boolean => !losesEncryption(actor, lost, place);
  const usual = id.endsWith(MOVED) ? openMainChat(actor) : await findFallbackChat(actor, lost);
  const place = isSafe(usual) ? usual : await findFallbackChat(actor, lost, isSafe);
  const { text, job, run, untrusted, choices, attachments, drewOn } = readMessage(db, seq);
  db.transaction(() => {
    if (!db.delete(outbox).where(eq(outbox.id, id)).returning().get()) return;
    post(actor, {
      id: id + MOVED,
      conversation: place.key,
      scope: "owner",
      role: "assistant",
      text: id.endsWith(MOVED) ? text : `${text}\n\n${ELSEWHERE}`,
      job,
      run,
      untrusted,
      choices,
      attachments: attachments ?? undefined,
      drewOn,
    });
    if (place === usual || place.channel !== API_CHANNEL) return;
    const notice = { id: `${id}-kept-back`, role: "notice", text: KEPT_BACK, run: null } as const;
    post(actor, { ...notice, conversation: usual.key, scope: "owner" });
  });
}

async function deliver(actor: Actor, item: OutboxItem): Promise<void> {
  const { db } = actor;
  const { id, message, question, note, scope } = item;
  const conversation = readConversation(db, item.conversation);
  const { untrusted, run } = readMessage(db, message);
  // A link preview would fetch the address in a call that has not been approved yet.
  const defused = untrusted || quoteCalls(db, item.choices ?? []).length > 0;
  const delivery: Delivery = {
    defused,
    actor,
    conversation,
    scope,
    question,
    message,
    slot: note ?? id,
    kind: note ? "note" : "message",
    isWanted() {
      const now = select(db).get({ id });
      return now?.message === message && now.text === item.text;
    },
  };
  // Links that a tool supplied, such as a server's sign-in link, stay clickable.
  const keptLinks = (defused && run ? readSteps(db, run) : []).flatMap(
    (step) => (step.role === "tool" && step.outcome === "waiting" && step.links) || [],
  );
  const content = { keptLinks, text: item.text, choices: item.choices ?? [], files: item.attachments ?? [] };
  if ((await deliverContent(delivery, content)) !== "withheld") return;
  if (readMessage(db, message).job) throw new Undeliverable("Others can read the conversation now.");
  if (note) return;
  // What was shown while the conversation was private stays, unless it is half written.
  const done = listSentParts(db, delivery.slot).filter((part) => part.message === message).length;
  const notice = { text: WITHHELD, choices: [], files: [] };
  await deliverContent({ ...delivery, scope: roomScope(conversation) }, notice, done);
}
