import { z } from "zod";
import { readMessage } from "../../../cortex/messages/messages.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import { keywordSearch } from "../../../cortex/search/keyword-search.ts";
import { excerpt, foldText } from "../../../cortex/search/text/words.ts";
import type { Database } from "../../../platform/db/database.ts";
import { getTimeZone } from "../../account/profile.ts";
import {
  API_CHANNEL,
  type Conversation,
  listConversations,
  readConversation,
} from "../../conversations/conversations.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";

const MAX_RESULTS = 30;
const MESSAGES_READ = 200;
const TITLES_READ = 5000;
const SNIPPET_LENGTH = 400;

const Found = z.object({
  name: z.string(),
  title: z.string(),
  at: Timestamp,
  message: z.object({ id: z.string(), snippet: z.string() }).optional().describe("Its best match"),
});
type Found = z.infer<typeof Found>;

export const search = endpoint({
  method: "get",
  path: "/api/conversations/search",
  summary: "Find conversations by their titles, and then by what was said in them",
  scope: "chat",
  query: z.object({ q: z.string().trim().min(1).max(500) }),
  response: z.object({ conversations: z.array(Found) }),
  run({ db }, { query: { q } }) {
    // A conversation that matches both ways keeps its rank by title, and shows the message.
    const found = new Map([...byTitle(db, q), ...byMessage(db, q)].map((each) => [each.name, each]));
    return { conversations: [...found.values()].slice(0, MAX_RESULTS) };
  },
});

function byTitle(db: Database, text: string): Found[] {
  const parts = foldText(text).split(/\s+/);
  return listConversations(db, API_CHANNEL, undefined, TITLES_READ)
    .filter(({ title }) => parts.every((part) => foldText(title).includes(part)))
    .map(toSearchResult);
}

function* byMessage(db: Database, text: string): Generator<Found> {
  const query = { text, limit: MESSAGES_READ, now: Date.now(), timeZone: getTimeZone(db) };
  const seen = new Set<number>();
  for (const { kind, key } of keywordSearch(db, OWNER_VIEW, query)) {
    const message = kind === "message" && readMessage(db, key);
    if (!message || seen.has(message.conversation)) continue;
    seen.add(message.conversation);
    const conversation = readConversation(db, message.conversation);
    if (conversation.channel !== API_CHANNEL) continue;
    const snippet = excerpt(message.text, text).slice(0, SNIPPET_LENGTH).toWellFormed();
    const match = { id: message.id, snippet };
    yield { ...toSearchResult(conversation), at: timestamp(message.at), message: match };
  }
}

function toSearchResult({ name, title, activeAt }: Conversation): Found {
  return { name, title, at: timestamp(activeAt) };
}
