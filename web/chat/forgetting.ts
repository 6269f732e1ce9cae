import type { InfiniteData } from "@tanstack/react-query";
import { cache } from "../api/cache.ts";
import { useDrafts } from "./drafts.ts";

const otherTabs = new BroadcastChannel("dormouse.forgetting");
otherTabs.addEventListener("message", () => dropReads());

const listeners: (() => void)[] = [];

export function onForgetting(listener: () => void): void {
  listeners.push(listener);
}

/** Drops this browser's copies of what a run erased. The phrase is unknown if it erased by id, or was not seen to. */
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

/** Marking them stale is not enough: they would stay on screen until a read succeeds, and return with their chat. */
export function dropReads(): void {
  for (const query of cache.getQueryCache().findAll({ queryKey: ["messages"] })) {
    const open = (query.state.data as InfiniteData<{ open: string[] }> | undefined)?.pages[0]?.open;
    // A conversation goes on showing the run that is under way, which may be the one that forgot.
    if (open?.length) query.setData({ pages: [{ messages: [], open }], pageParams: [""] });
    else void cache.resetQueries({ queryKey: query.queryKey });
  }
  for (const name of ["conversations", "approvals", "tasks", "drawn", "search"])
    void cache.resetQueries({ queryKey: [name] });
  void cache.invalidateQueries({ queryKey: ["messages"] }, { cancelRefetch: false });
  for (const listener of listeners) listener();
}

/** Not inside another word, in the scripts that set their words apart. */
function hasWords(text: string, phrase: string): boolean {
  const letter = String.raw`[\p{LC}\p{N}]`;
  return new RegExp(`(?<!${letter})${phrase.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&")}(?!${letter})`, "u").test(
    text,
  );
}

function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();
}
