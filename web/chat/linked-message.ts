import { useEffect, useRef } from "react";
import { useRoute } from "../route.ts";
import type { History } from "./history.ts";
import type { Scroll } from "./scroll.ts";

/** Scrolls to the message that the URL names, loading earlier pages until it is found. */
export function useLinkedMessage({ read }: History, { frame, reveal }: Scroll): void {
  const { message } = useRoute();
  const reached = useRef<string>(undefined);
  useEffect(() => {
    if (!message || reached.current === message) return;
    const element = frame.current?.querySelector(`[data-id="${CSS.escape(message)}"]`);
    if (element) {
      reached.current = message;
      reveal(element);
      element.animate({ background: ["var(--caution)", "var(--caution)", "transparent"] }, 2500);
    } else if (read.hasNextPage && !read.isFetching && !read.isError) void read.fetchNextPage();
  });
}
