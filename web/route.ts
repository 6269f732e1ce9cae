import { useSyncExternalStore } from "react";

/**
 * Kept in the fragment, so the Worker serves one page and a link's code reaches no access log.
 * `chat` names a conversation and `page` an entry of pages.ts. A page may add keys of its own.
 */
export type Route = Partial<Record<string, string>>;

export function useRoute(): Route {
  const hash = useSyncExternalStore(onHashChange, () => location.hash);
  return Object.fromEntries(new URLSearchParams(hash.slice(1)));
}

export function toHref(route: Route): string {
  const given = Object.entries(route).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return `#${new URLSearchParams(given)}`;
}

export function goTo(route: Route): void {
  location.hash = toHref(route);
}

/** Changes the route without a new entry for the Back button. */
export function replaceRoute(route: Route): void {
  history.replaceState(null, "", toHref(route));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function onHashChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}
