import type { InfiniteData } from "@tanstack/react-query";
import { cache } from "../api/cache.ts";
import { useDrafts } from "./drafts.ts";

const otherTabs = new BroadcastChannel("dormouse.forgetting");
otherTabs.addEventListener("message", () => dropReads());

const listeners: (() => void)[] = [];

export function onForgetting(listener: () => void): void {
  listeners.push(listener);
}

/** Drops this browser's copies of what a run erased. `phrase` is undefined if it erased by id, or is unknown. */
export function dropForgotten(phrase: string | undefined): void {
  dropReads();
  otherTabs.postMessage("forgot");
  const holds = (text: string): boolean => phrase !== undefined && hasWords(folded(text), folded(phrase));
  useDrafts.setState(({ typed, attached, unsent }) => ({
    typed: typed.filter(([, text]) => !holds(text)),
    attached: attached.map(([conversation, paths]) => [conversation, paths.filter((path) => !holds(path))]),
    // A message that seemed to fail may have arrived, and be among those erased.
    unsent: unsent.filter(({ text, fault }) => (phrase === undefined ? !fault : !holds(text))),
  }));
}

/** Clears the cached queries. Marking them stale would leave erased text on screen until a fetch succeeds. */
export function dropReads(): void {
  for (const query of cache.getQueryCache().findAll({ queryKey: ["messages"] })) {
    const open = (query.state.data as InfiniteData<{ open: string[] }> | undefined)?.pages[0]?.open;
    // Keep showing the open run, which may be the one that erased.
    if (open?.length) query.setData({ pages: [{ messages: [], open }], pageParams: [""] });
    else void cache.resetQueries({ queryKey: query.queryKey });
  }
  for (const name of ["conversations", "approvals", "tasks", "drawn", "search"])
    void cache.resetQueries({ queryKey: [name] });
  void cache.invalidateQueries({ queryKey: ["messages"] }, { cancelRefetch: false });
  for (const listener of listeners) listener();
}

/** Matches whole words only, in scripts that put spaces between words. */
function hasWords(text: string, phrase: string): boolean {
  const letter = String.raw`[\p{LC}\p{N}]`;
  return new RegExp(`(?<!${letter})${phrase.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&")}(?!${letter})`, "u").test(
    text,
  );
}

function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
}
