import "./search.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, type ReactNode, useEffect, useState } from "react";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { toHref } from "../route.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const PAUSE_MS = 200;

export function Search({ onClose }: { onClose(): void }): ReactNode {
  const [typed, setTyped] = useState("");
  const [q, setQ] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setQ(typed.trim()), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const read = useQuery({
    queryKey: ["search", q],
    queryFn: () => api("GET /api/conversations/search", { query: { q } }),
    enabled: q !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  const results = ({ conversations }: Output<"GET /api/conversations/search">): ReactNode =>
    conversations.length === 0 ? (
      <Empty icon="search" title="No chat matches">
        Messages are found by whole words, and titles by any part.
      </Empty>
    ) : (
      <ul aria-label="Results">
        {conversations.map(({ name, title, at, message }) => (
          <li key={name}>
            <a href={toHref({ chat: name, message: message?.id })} onClick={onClose}>
              <b dir="auto">{title}</b>
              <time className="detail">
                {new Date(at).toLocaleDateString(undefined, { dateStyle: "medium" })}
              </time>
              <span className="detail" dir="auto">
                {message?.snippet}
              </span>
            </a>
          </li>
        ))}
      </ul>
    );

  return (
    <Dialog title="Search chats" onClose={onClose} wide>
      <search className="search field" onKeyDown={moveFocus}>
        <input
          type="search"
          aria-label="Words to find"
          placeholder="A title, or something that was said"
          maxLength={500}
          autoFocus
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <div aria-live="polite">{q && <Loaded read={read}>{results}</Loaded>}</div>
      </search>
    </Dialog>
  );
}

/** The arrows walk through the results, and Enter in the field opens the first. */
function moveFocus(event: KeyboardEvent): void {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, a")];
  const at = stops.indexOf(event.target as HTMLElement);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.nativeEvent.isComposing) return;
  if (step) stops[at + step]?.focus();
  else if (event.key === "Enter" && at === 0) stops[1]?.click();
  else return;
  event.preventDefault();
}
