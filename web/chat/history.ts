import { type InfiniteData, type UseInfiniteQueryResult, useInfiniteQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { cache } from "../api/cache.ts";
import { hasStatus } from "../api/request.ts";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import type { Choice } from "./choice.ts";
import { dropUnsent, type Unsent, useDrafts } from "./drafts.ts";
import { follow } from "./runs.ts";

type StoredPage = Output<"GET /api/conversations/{name}/messages">;

/** Without its time, which a message that was just sent does not have yet. */
export type Message = Omit<StoredPage["messages"][number], "at">;

type Page = Choice & Pick<StoredPage, "open" | "next"> & { messages: Message[] };

export interface History {
  said: Message[];
  /** The id of the active run. */
  running: string | undefined;
  /** Messages that wait for it to end. */
  queued: Message[];
  unsent: Unsent[];
  /** Whether the conversation exists on the server. True while that is unknown. */
  begun: boolean;
  choice: Choice;
  read: UseInfiniteQueryResult;
}

const EMPTY: Page = { messages: [], open: [] };

const messagesKey = (conversation: string | undefined): unknown[] => ["messages", conversation];

export function useHistory(conversation: string | undefined): History {
  const read = useInfiniteQuery({
    queryKey: messagesKey(conversation),
    queryFn: ({ pageParam }) => (conversation ? fetchPage(conversation, pageParam) : EMPTY),
    initialPageParam: "",
    getNextPageParam: (page) => page.next,
  });
  const pages = read.data?.pages ?? [];
  const messages = pages.toReversed().flatMap((page) => page.messages);
  const [running, ...waiting] = pages[0]?.open ?? [];
  const waits = ({ run, role }: Message): boolean =>
    role !== "command" && run !== null && waiting.includes(run);

  const unsent = useDrafts((drafts) => drafts.unsent).filter((one) => one.conversation === conversation);
  // A message may have been stored even though its response was lost.
  const arrived = ({ id }: Unsent): boolean => messages.some((one) => one.id === id);
  useEffect(() => {
    for (const { id } of unsent.filter(arrived)) dropUnsent(id);
  });

  return {
    said: messages.filter((one) => !waits(one)),
    running,
    queued: messages.filter(waits),
    unsent: unsent.filter((one) => !arrived(one)),
    begun: !read.isSuccess || messages.length > 0,
    choice: { agent: pages[0]?.agent, model: pages[0]?.model },
    read,
  };
}

/** Caches an empty history for a new conversation, so that none is fetched. */
export function beginHistory(conversation: string, choice: Choice): void {
  cache.setQueryData(messagesKey(conversation), { pages: [{ ...EMPTY, ...choice }], pageParams: [""] });
}

/** Shows a message that the Worker has accepted, and follows its run without waiting for another read. */
export function addAccepted(conversation: string, message: Message & { run: string }): void {
  const queryKey = messagesKey(conversation);
  const data = cache.getQueryData<InfiniteData<Page>>(queryKey);
  const [latest = EMPTY, ...older] = data?.pages ?? [];
  if (!latest.messages.some(({ id }) => id === message.id)) {
    const page = { ...latest, messages: [...latest.messages, message], open: [...latest.open, message.run] };
    cache.setQueryData(queryKey, { pages: [page, ...older], pageParams: data?.pageParams ?? [""] });
    void followFirst(conversation, page.open);
  }
  void cache.invalidateQueries({ queryKey });
}

async function fetchPage(conversation: string, before: string): Promise<Page> {
  const call = { params: { name: conversation }, query: { limit: 50, before: before || undefined } };
  const page = await api("GET /api/conversations/{name}/messages", call).catch((error: unknown) => {
    if (hasStatus(error, 404)) return EMPTY;
    throw error;
  });
  void followFirst(conversation, page.open);
  // Commands run at once, outside the queue.
  for (const { role, run } of page.messages)
    if (role === "command" && run && page.open.includes(run)) void follow(run);
  return page;
}

/** Follows only the first run: queued runs have no events yet, and HTTP/1.1 gives a browser six connections. */
async function followFirst(conversation: string, [first]: string[]): Promise<void> {
  if (!first || !(await follow(first))) return;
  // `refresh` skips conversations that are not on screen, but this one may have another run to follow.
  await cache.refetchQueries({ queryKey: messagesKey(conversation), type: "inactive" });
}
