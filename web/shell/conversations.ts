import { type UseInfiniteQueryResult, useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { useApprovals } from "../approvals/approvals.ts";
import { useDrafts } from "../chat/drafts.ts";
import { useImporting } from "../import/importing.ts";

type Page = Output<"GET /api/conversations">;

export interface Conversations {
  entries: { name: string; title: string; unread: boolean; asks: boolean }[];
  read: UseInfiniteQueryResult;
}

export function useConversations(current: string | undefined): Conversations {
  const read = useInfiniteQuery({
    queryKey: ["conversations"],
    queryFn: ({ pageParam }) =>
      api("GET /api/conversations", { query: { limit: 50, before: pageParam || undefined } }),
    initialPageParam: "",
    getNextPageParam: (page) => page.next,
  });
  const known = read.data?.pages.flatMap((page) => page.conversations);
  const isUnread = useUnread(known, current);

  // Also list chats whose first message was never delivered, which exist only in this browser.
  const unsent = useDrafts((drafts) => drafts.unsent);
  const local = unsent
    .filter(
      ({ conversation }, index) => unsent.findIndex((first) => first.conversation === conversation) === index,
    )
    .filter(({ conversation }) => known?.every(({ name }) => name !== conversation))
    .map(({ conversation, text }) => ({ name: conversation, title: text.slice(0, 60), unread: false }));

  // Also list chats with a pending approval that are not on a loaded page, or are in another channel.
  const asking = new Set(
    useApprovals().approvals.flatMap(({ state, place }) => (state === "pending" && place) || []),
  );
  const unlisted = [...asking]
    .filter((place) => known && [...local, ...known].every(({ name }) => name !== place))
    .map((name) => ({ name, title: "Waiting for you", unread: false }));

  const entries = [...unlisted, ...local, ...(known ?? []).map((one) => ({ ...one, unread: isUnread(one) }))];
  return { entries: entries.map((entry) => ({ ...entry, asks: asking.has(entry.name) })), read };
}

/** A conversation is unread if it changed while not on screen, since the page opened. Times are the server's. */
function useUnread(
  known: Page["conversations"] | undefined,
  current: string | undefined,
): (conversation: { name: string; at: string }) => boolean {
  const imports = useImporting(({ ended }) => ended);
  const [opened, setOpened] = useState<{ at: string; imports: number }>();
  const [seen, setSeen] = useState(new Map<string, string>());
  // Imported conversations do not count as unread.
  if (known && opened?.imports !== imports) setOpened({ at: known[0]?.at ?? "", imports });
  const shown = known?.find(({ name }) => name === current);
  if (shown && seen.get(shown.name) !== shown.at) setSeen(new Map(seen).set(shown.name, shown.at));
  return ({ name, at }) => at > (seen.get(name) ?? opened?.at ?? at);
}
