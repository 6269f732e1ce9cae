import { useMutation, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Button } from "react-aria-components";
import { hasStatus } from "../api/request.ts";
import { api } from "../api/session.ts";
import { toHref } from "../route.ts";
import { Icon } from "../ui/icon.tsx";
import { ReadFault } from "../ui/read-fault.tsx";
import { Fault } from "../ui/states.tsx";
import { ReadAloud } from "../voice/lazy.tsx";
import { canCopy, copy } from "./copy.ts";
import type { Message } from "./history.ts";

interface Props {
  message: Message;
  /** Given for the answer that can be tried again. */
  onRetry: (() => Promise<void>) | undefined;
}

/** The buttons under a finished answer, and the memories that it used. */
export function AnswerFoot({ message: { role, text, run, job, memories = [] }, onRetry }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  const retrying = useMutation({ mutationFn: async () => onRetry?.() });
  return (
    <>
      <div className="foot">
        {canCopy && role === "assistant" && (
          <Button
            className="button round"
            aria-label="Copy answer"
            onPress={({ target }) => copy(text, target)}
          >
            <Icon name="copy" /> <Icon name="done" />
          </Button>
        )}
        {role === "assistant" && run && !job && <ReadAloud run={run} />}
        {onRetry && (
          <Button className="button round" aria-label="Answer again" onPress={() => retrying.mutate()}>
            <Icon name="retry" />
          </Button>
        )}
        {memories.length > 0 && (
          <Button className="button" aria-expanded={open} onPress={() => setOpen(!open)}>
            <Icon name="memory" /> Drew on {memories.length} {memories.length === 1 ? "memory" : "memories"}
          </Button>
        )}
      </div>
      <Fault>{retrying.error?.message}</Fault>
      {open && (
        <ul className="drawn" aria-label="Memories">
          {memories.map((id) => (
            <Drawn key={id} id={id} />
          ))}
        </ul>
      )}
    </>
  );
}

function Drawn({ id }: { id: string }): ReactNode {
  const read = useQuery({
    queryKey: ["drawn", id],
    queryFn: () => api("GET /api/memories/{id}", { params: { id } }),
    gcTime: 0,
  });
  if (hasStatus(read.error, 404)) return <li className="detail">A memory that has since been forgotten</li>;
  return (
    <li dir="auto">
      {read.data && <a href={toHref({ page: "memory", id })}>{read.data.text}</a>}
      <ReadFault read={read} />
    </li>
  );
}
