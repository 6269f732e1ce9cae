import { z } from "zod";
import { type HistoryMessage, messagesBefore, ROLES } from "../../../cortex/messages/messages.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import type { Database } from "../../../platform/db/database.ts";
import {
  API_CHANNEL,
  listConversations,
  requireApiConversation,
  updateConversation,
} from "../../conversations/conversations.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import { AgentSelection, applySelection, checkSelection } from "../../inbox/selection.ts";
import { openRuns } from "../../runs/runs.ts";
import { isEmptied } from "./emptied.ts";

const PAGE_SIZE = 1000;
/** A page of long messages ends early, so that it fits in memory and in one call between objects. */
const PAGE_CHARACTERS = 2_000_000;
const READ_AT_ONCE = 50;

const Page = z.object({
  before: z
    .string()
    .regex(/^\d{1,15}(-\d{1,15})?$/, "is not the `next` of a page")
    .optional()
    .describe("The `next` of the page before"),
  limit: z.coerce.number().int().min(1).max(PAGE_SIZE).default(PAGE_SIZE),
});
const Next = z.string().optional().describe("Present when there may be older ones");

export const conversations = endpoint({
  method: "get",
  path: "/api/conversations",
  summary: "List conversations, the most recently active first",
  scope: "chat",
  query: Page,
  response: z.object({
    conversations: z.array(z.object({ name: z.string(), title: z.string(), at: Timestamp })),
    next: Next,
  }),
  run({ db }, { query: { before, limit } }) {
    const [activeAt, key = 0] = before?.split("-").map(Number) ?? [];
    const from = activeAt === undefined ? undefined : { activeAt, key };
    const page = listConversations(db, API_CHANNEL, from, limit);
    const last = page[limit - 1];
    return {
      conversations: page
        .filter((one) => !isEmptied(one))
        .map(({ name, title, activeAt }) => ({ name, title, at: timestamp(activeAt) })),
      next: last && `${last.activeAt}-${last.key}`,
    };
  },
});

export const messages = endpoint({
  method: "get",
  path: "/api/conversations/{name}/messages",
  summary: "Read the latest messages of a conversation, oldest first. Each reply follows its question",
  scope: "chat",
  params: z.object({ name: z.string() }),
  query: Page,
  response: z.object({
    messages: z.array(
      z.object({
        id: z.string(),
        role: z.enum(ROLES),
        speaker: z.string().optional(),
        text: z.string(),
        attachments: z.array(z.string()).optional().describe("Paths in the workspace"),
        choices: z
          .array(z.object({ label: z.string(), command: z.string() }))
          .optional()
          .describe("Buttons. To press one, send its command as a message"),
        at: Timestamp,
        run: z.string().nullable(),
        job: z.string().optional().describe("The schedule, task or other job that posted it"),
        memories: z.array(z.string()).optional().describe("The ids of those that a reply drew on"),
      }),
    ),
    open: z.array(z.string()).describe("The runs that have not ended, oldest first"),
    agent: z.string().optional().describe("If one was chosen for the conversation"),
    model: z.string().optional(),
    next: Next,
  }),
  run({ db }, { params, query: { before, limit } }) {
    const conversation = requireApiConversation(db, params.name);
    const from = before ? Number.parseInt(before, 10) : Number.MAX_SAFE_INTEGER;
    const { lines, next } = readPage(db, conversation.key, from, limit);
    const open = openRuns(db, conversation.key);
    const waiting = before
      ? []
      : open.flatMap(({ id, waiting }) =>
          waiting ? { ...waiting, run: id, choices: null, job: null, drewOn: null } : [],
        );
    return {
      messages: [...lines, ...waiting].map(
        ({ id, role, speaker, text, attachments, choices, at, run, job, drewOn }) => ({
          id,
          role,
          speaker: speaker ?? undefined,
          text,
          attachments: attachments ?? undefined,
          choices: choices ?? undefined,
          at: timestamp(at),
          run,
          job: job ?? undefined,
          memories: drewOn ?? undefined,
        }),
      ),
      open: open.map(({ id }) => id),
      agent: conversation.setup?.agent,
      model: conversation.setup?.model,
      next: next?.toString(),
    };
  },
});

export const revision = endpoint({
  method: "patch",
  path: "/api/conversations/{name}",
  summary: "Rename a conversation, or choose its agent or model",
  params: z.object({ name: z.string() }),
  body: z.strictObject({ title: z.string().trim().min(1).max(200).optional(), ...AgentSelection.shape }),
  response: z.object({ name: z.string(), title: z.string() }),
  run(actor, { params: { name }, body }) {
    const conversation = requireApiConversation(actor.db, name);
    checkSelection(actor, body);
    applySelection(actor, conversation.key, body);
    const title = body.title?.replace(/\s+/g, " ").toWellFormed();
    if (title) updateConversation(actor.db, conversation.key, { title });
    return { name, title: title ?? conversation.title };
  },
});

function readPage(
  db: Database,
  conversation: number,
  before: number,
  limit: number,
): { lines: HistoryMessage[]; next: number | undefined } {
  const lines: HistoryMessage[] = [];
  let next: number | undefined = before;
  for (let characters = 0; next && lines.length < limit && characters < PAGE_CHARACTERS; ) {
    const wanted = Math.min(READ_AT_ONCE, limit - lines.length);
    const part = messagesBefore(db, OWNER_VIEW, { conversation, before: next, limit: wanted });
    lines.unshift(...part.lines);
    for (const { text } of part.lines) characters += text.length;
    next = part.next;
  }
  return { lines, next };
}
