import { useEffect } from "react";
import { refresh, reread } from "../api/cache.ts";
import { listenForNews } from "../api/news.ts";
import { dropReads } from "../chat/forgetting.ts";

const TOPICS = ["conversations", "messages", "approvals", "tasks", "plans", "schedules", "profile"];

/** Refetches what the Worker reports as changed, and everything when the user returns to the tab. It never polls. */
export function useStayCurrent(): void {
  useEffect(() => {
    const listening = new AbortController();
    let connected = false;
    let timer: number | undefined;
    const connect = async (): Promise<void> => {
      if (connected) return;
      connected = true;
      await listenForNews(listening.signal, onNews);
      connected = false;
    };
    // A computer that has slept may hold a socket that is dead without having closed.
    const catchUp = (): void => {
      void connect();
      void refresh();
    };
    // Coming back to a tab fires several of these at once.
    const wake = (): void => {
      clearTimeout(timer);
      if (!document.hidden) timer = window.setTimeout(catchUp, 50);
    };
    void connect();
    for (const event of ["focus", "online", "visibilitychange"]) addEventListener(event, wake, listening);
    return () => {
      listening.abort();
      clearTimeout(timer);
    };
  }, []);
}

function onNews(topics = TOPICS): void {
  if (topics.includes("forgotten")) dropReads();
  for (const topic of topics) void reread(topic);
}
