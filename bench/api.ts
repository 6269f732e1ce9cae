import { randomUUID } from "node:crypto";
import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { issueToken } from "../src/router/tokens.ts";

export interface User {
  name: string;
  token: string;
}

export interface Said {
  id: string;
  conversation: string;
  at: string;
  role: string;
  speaker?: string;
  text: string;
}

const MESSAGES_PER_CALL = 2000;
/** It lets go of an idle connection well before workerd does, which is after five seconds. */
const agent = new Agent({ keepAlive: true, timeout: 2000 });

export async function newUser(settings: { AUTH_SECRET: string }): Promise<User> {
  const name = randomUUID();
  return { name, token: await issueToken(settings, "user", name) };
}

/** node:http, because fetch adds most of a millisecond of its own to each request. */
export function send(
  url: string,
  token: string,
  body?: object,
  method = body ? "POST" : "GET",
): Promise<IncomingMessage> {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  return new Promise((resolve, reject) => {
    request(url, { method, headers, agent }, resolve).on("error", reject).end(JSON.stringify(body));
  });
}

export async function call<Answer>(
  url: string,
  token: string,
  body?: object,
  method?: string,
): Promise<Answer> {
  const response = await send(url, token, body, method);
  const answer = await text(response);
  if ((response.statusCode ?? 500) >= 300) throw new Error(`${url} gave ${response.statusCode}: ${answer}`);
  return JSON.parse(answer) as Answer;
}

export async function importConversations(
  url: string,
  token: string,
  history: readonly Said[],
): Promise<void> {
  for (const part of splitHistory(history)) {
    const conversations = [...Map.groupBy(part, ({ conversation }) => conversation)].map(([name, said]) => ({
      name,
      messages: said.map(({ conversation: _, ...message }) => message),
    }));
    await call(`${url}/api/conversations/import`, token, { conversations });
  }
}

/** Gives the same history to a user of Dormouse and to the plain FTS5 table of their bare object. */
export async function importHistory(
  { dormouse, bare }: { dormouse: string; bare: string },
  { name, token }: User,
  history: readonly Said[],
): Promise<void> {
  await importConversations(dormouse, token, history);
  for (const part of splitHistory(history)) await call(`${bare}/${name}/history`, token, part);
}

function* splitHistory(history: readonly Said[]): Generator<Said[]> {
  for (let start = 0; start < history.length; start += MESSAGES_PER_CALL)
    yield history.slice(start, start + MESSAGES_PER_CALL);
}

/** The ids of the first ten hits. */
export async function search(url: string, token: string, query: string): Promise<string[]> {
  const { hits } = await call<{ hits: { id: string }[] }>(
    `${url}?limit=10&q=${encodeURIComponent(query)}`,
    token,
  );
  return hits.map(({ id }) => id);
}
