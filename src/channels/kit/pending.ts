// Puts messages in the inbox in the order that they came, though files take a while and an album comes in parts.
import { eq } from "drizzle-orm";
import {
  type Actor,
  editQuestion,
  findAskedTurn,
  findSentPart,
  isCommand,
  keepSentFile,
  receive,
  type TypedMessage,
  withQuotation,
} from "../../actor/index.ts";
import { readMessage } from "../../cortex/index.ts";
import { isLaneEmpty, type Job, type UserError } from "../../platform/index.ts";
import { toScope } from "./address.ts";
import { requireUploads, toDownloadError, toUploadFolder } from "./attachments.ts";
import { type ChannelDefinition, openClient } from "./definition.ts";
import type { AdmittedMessage } from "./events.ts";
import { tellUserError } from "./notices.ts";
import type { ChannelTables } from "./tables.ts";

type Pending = ChannelTables["pending"]["$inferSelect"];

/** Nothing says that an album is complete, except that no more of it comes. */
const ALBUM_QUIET_MS = 1500;

export const drainJob = (channel: ChannelDefinition): Job<Actor> => ({
  name: `${channel.name}.take`,
  async run(actor, ref, failures) {
    const key = Number(ref);
    let parts = listParts(channel, actor, key);
    for (let wait = timeUntilQuiet(parts); wait > 0; wait = timeUntilQuiet(parts)) {
      await scheduler.wait(wait);
      parts = listParts(channel, actor, key);
    }
    const uploads = new Map<number, string | UserError>();
    for (const part of parts.some(({ message }) => message.addressed) ? parts : []) {
      const upload = await storeUpload(channel, actor, part).catch((error: unknown) =>
        toDownloadError(channel, error, failures),
      );
      if (upload) uploads.set(part.key, upload);
    }

    actor.db.transaction(() => {
      // The rows are read again, since they can be edited or forgotten during the downloads.
      const left = parts.flatMap((part) => takePending(channel, actor, part.key));
      const addressed = left.map(({ message }) => message).filter((message) => message.addressed);
      const lead = addressed.find(({ text }) => text !== "") ?? addressed[0];
      const files = left.flatMap((part) => uploads.get(part.key) ?? []);
      if (lead) submitMessage(channel, actor, lead, files);
    });
  },
});

export function dispatchMessage(channel: ChannelDefinition, actor: Actor, message: AdmittedMessage): void {
  const { db, agenda } = actor;
  const job = drainJob(channel).name;
  const lane = `${job}:${message.address.name}`;
  const waits = message.file || message.album || (!isLaneEmpty(db, lane) && !isCommand(actor, message));
  if (waits) {
    const { key } = db.insert(channel.tables.pending).values({ message, at: Date.now() }).returning().get();
    agenda.enqueue({ lane, job, ref: String(key) });
  } else submitMessage(channel, actor, message, []);
}

/** `message` has the id of the message that was edited, and `id` is the edit's own. */
export function dispatchEdit(
  channel: ChannelDefinition,
  actor: Actor,
  message: AdmittedMessage,
  id: string,
): void {
  const { pending } = channel.tables;
  const waiting = listPending(channel, actor).find((row) => row.message.id === message.id);
  if (waiting) actor.db.update(pending).set({ message }).where(eq(pending.key, waiting.key)).run();
  else if (mayEdit(channel, actor, message))
    tellUserError(actor, { ...message, id, replyTo: id }, () =>
      editQuestion(actor, channel.name, message.id, { ...buildQuestion(channel, actor, message), id }),
    );
}

export function listPending({ tables: { pending } }: ChannelDefinition, { db }: Actor): Pending[] {
  return db.select().from(pending).orderBy(pending.key).all();
}

export function takePending({ tables }: ChannelDefinition, { db }: Actor, key: number): Pending[] {
  const { pending } = tables;
  return db.delete(pending).where(eq(pending.key, key)).returning().all();
}

/** An edit is answered with the rights of the original, so a guest cannot edit what they sent as the owner. */
function mayEdit({ name }: ChannelDefinition, actor: Actor, { id, guest }: AdmittedMessage): boolean {
  return guest === undefined || findAskedTurn(actor, name, id)?.run.setup?.guest === guest;
}

function submitMessage(
  channel: ChannelDefinition,
  actor: Actor,
  message: AdmittedMessage,
  uploads: (string | UserError)[],
): void {
  const { address, agent, guest, speaker, recording } = message;
  const question = buildQuestion(channel, actor, message);
  tellUserError(actor, { ...message, replyTo: message.id }, () => {
    const attachments = requireUploads(uploads);
    const names = attachments?.map((path) => path.slice(path.lastIndexOf("/") + 1)) ?? [];
    const text = question.text || (recording ? "" : `[Sent ${names.join(", ")}]`);
    receive(actor, address, { ...question, text, agent, guest, speaker, recording, attachments });
  });
}

function buildQuestion(
  channel: ChannelDefinition,
  actor: Actor,
  message: AdmittedMessage,
): Pick<TypedMessage, "id" | "text" | "scope" | "untrusted"> {
  const { id, text, quoted, untrusted, address } = message;
  const question = { id, text, scope: toScope(channel, address.room), untrusted };
  if (!quoted || isCommand(actor, message)) return question;
  const seq = quoted.bots && findSentPart(actor.db, quoted.bots)?.message;
  return {
    ...question,
    text: withQuotation(text, quoted.bots ? "you" : quoted.from, quoted.text),
    // An agent's own words are as trustworthy as the turn that wrote them.
    untrusted: untrusted || !seq || readMessage(actor.db, seq).untrusted,
  };
}

async function storeUpload(
  channel: ChannelDefinition,
  actor: Actor,
  { key, message: { file, address } }: Pending,
): Promise<string | undefined> {
  if (!file) return undefined;
  return keepSentFile(actor, file, {
    scope: toScope(channel, address.room),
    folder: toUploadFolder(channel.name, file.origin),
    download: async (maxBytes) => (await openClient(channel, actor.env)).download(file.id, maxBytes),
    isWanted: () => listParts(channel, actor, key).length > 0,
  });
}

/** A message, with the rest of its album. */
function listParts(channel: ChannelDefinition, actor: Actor, key: number): Pending[] {
  const all = listPending(channel, actor);
  const first = all.find((row) => row.key === key);
  if (!first?.message.album) return first ? [first] : [];
  const { album, address } = first.message;
  return all.filter(({ message }) => message.album === album && message.address.name === address.name);
}

function timeUntilQuiet(parts: Pending[]): number {
  const last = parts.at(-1);
  return last?.message.album ? last.at + ALBUM_QUIET_MS - Date.now() : 0;
}
