import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { cache } from "../api/cache.ts";
import { api } from "../api/session.ts";
import { counted } from "../ui/format.ts";

/** The wait doubles each time, since each attempt calls the model. */
const FIRST_WAIT_MS = 1000;
const MAX_TRIES = 6;

/** Asks for memories to be extracted from the latest messages now, so that the page includes them. */
export function CatchUp(): ReactNode {
  const { data: waiting = 0 } = useQuery({
    queryKey: ["write-back"],
    queryFn: async () => (await api("POST /api/memories/write-back")).waiting,
    staleTime: 0,
    gcTime: 0,
    refetchOnWindowFocus: false,
    refetchInterval: ({ state: { data, dataUpdateCount } }) =>
      data && dataUpdateCount < MAX_TRIES ? FIRST_WAIT_MS * 2 ** (dataUpdateCount - 1) : false,
  });
  const before = useRef(0);
  useEffect(() => {
    if (waiting < before.current)
      void cache.invalidateQueries({ predicate: ({ meta }) => meta?.page === true });
    before.current = waiting;
  }, [waiting]);
  return (
    <p className={waiting > 0 ? "detail" : "unseen"} role="status">
      {waiting > 0 && `Still reading your last ${counted(waiting, "message")} for things to remember.`}
    </p>
  );
}
