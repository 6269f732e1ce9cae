import { create, type StoreApi, type UseBoundStore } from "zustand";
import { persist } from "zustand/middleware";

/** A store that is saved in localStorage and shared by all tabs. */
export function stored<State>(name: string, initial: State): UseBoundStore<StoreApi<State>> {
  const key = `dormouse.${name}`;
  const store = create<State>()(persist(() => initial, { name: key }));
  addEventListener("storage", (event) => event.key === key && store.persist.rehydrate());
  return store;
}
