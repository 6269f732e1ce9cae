import { type RefObject, useLayoutEffect, useRef, useState } from "react";

const SLACK_PX = 24;

export interface Scroll {
  frame: RefObject<HTMLElement | null>;
  following: boolean;
  toBottom(): void;
  /** Scrolls to an element, and stops following the bottom. */
  reveal(element: Element): void;
  /** Call before adding content at the top, to keep the same lines in view when it comes. */
  holdPlace(): void;
}

/** Keeps a scrolling frame at its bottom as its one child grows, for as long as the reader stays there. */
export function useScroll(): Scroll {
  const frame = useRef<HTMLElement>(null);
  const held = useRef<number>(undefined);
  const pinned = useRef(true);
  const [following, setFollowing] = useState(true);

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element?.firstElementChild) return;
    let lastTop = 0;
    // New content also moves the bottom away, so only scrolling up stops the following.
    const track = (): void => {
      const { scrollTop, scrollHeight, clientHeight } = element;
      pinned.current =
        scrollHeight - clientHeight - scrollTop < SLACK_PX || (pinned.current && scrollTop >= lastTop);
      lastTop = scrollTop;
      setFollowing(pinned.current);
    };
    const observer = new ResizeObserver(() => {
      track();
      if (held.current !== undefined) element.scrollTop = element.scrollHeight - held.current;
      else if (pinned.current) element.scrollTop = element.scrollHeight;
      held.current = undefined;
      track();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    element.addEventListener("scroll", track);
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", track);
    };
  }, []);

  return {
    frame,
    following,
    toBottom: () => frame.current?.scrollTo({ top: frame.current.scrollHeight }),
    reveal(element) {
      pinned.current = false;
      element.scrollIntoView({ block: "start" });
    },
    holdPlace() {
      if (frame.current) held.current = frame.current.scrollHeight - frame.current.scrollTop;
    },
  };
}
