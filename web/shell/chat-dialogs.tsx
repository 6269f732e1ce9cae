import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { reread } from "../api/cache.ts";
import { hasStatus } from "../api/request.ts";
import type { Input, Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { discard } from "../attachments/files.ts";
import { dropDrafts } from "../chat/drafts.ts";
import { dropReads } from "../chat/forgetting.ts";
import { replaceRoute } from "../route.ts";
import { Confirm, FormDialog } from "../ui/dialog.tsx";
import { Check, Field } from "../ui/field.tsx";
import { counted, formatLabel } from "../ui/format.ts";
import { ReadFault } from "../ui/read-fault.tsx";

interface Props {
  name: string;
  title: string;
  onClose(): void;
}

type Loss = Output<"DELETE /api/conversations/{name}">;

const NOTHING: Loss = { messages: 0, memories: [], files: 0, tasks: 0, items: [] };

export function Rename({ name, title, onClose }: Props): ReactNode {
  async function rename({ title }: Record<string, string>): Promise<void> {
    await api("PATCH /api/conversations/{name}", { params: { name }, body: { title } });
    await reread("conversations");
  }
  return (
    <FormDialog title="Rename chat" submit="Rename" onSubmit={rename} onClose={onClose}>
      <Field label="Title" name="title" defaultValue={title} maxLength={200} autoFocus isRequired />
    </FormDialog>
  );
}

export function Delete({ name, title, onClose }: Props): ReactNode {
  const [alsoMemories, setAlsoMemories] = useState(true);
  const whole = useLoss(name, false);
  const { memories } = whole.data ?? NOTHING;
  const preview = useLoss(name, !alsoMemories);
  const { messages, items } = preview.data ?? NOTHING;
  const others = items.filter(({ kind }) => kind !== "memory");

  async function confirm(): Promise<void> {
    if (!preview.data) throw new Error("Wait a moment, to see what would be erased.");
    await erase(name, { keepMemories: `${!alsoMemories}` });
    // Leave the chat before refetching, or it would fetch the deleted conversation.
    flushSync(() => replaceRoute({}));
    dropDrafts(name).forEach(discard);
    dropReads();
  }

  return (
    <Confirm title="Delete this chat?" submit="Delete" onSubmit={confirm} onClose={onClose}>
      <p>
        <b dir="auto">{title}</b> will be erased for good
        {messages > 0 && `, with its ${counted(messages, "message")}`}.
      </p>
      {others.length > 0 && (
        <div>
          <p>These go with it:</p>
          <ul className="detail" aria-label="What else would be erased">
            {others.map(({ kind, text }, index) => (
              <li key={index}>
                {formatLabel(kind)}: <bdi>{text}</bdi>
              </li>
            ))}
          </ul>
        </div>
      )}
      {memories.length > 0 && (
        <div>
          <Check
            label="Also forget what was learnt in it"
            checked={alsoMemories}
            onChange={({ target }) => setAlsoMemories(target.checked)}
          />
          <ul className="detail">
            {memories.map((text, index) => (
              <li key={index} dir="auto">
                {text}
              </li>
            ))}
          </ul>
        </div>
      )}
      <ReadFault read={preview} />
    </Confirm>
  );
}

/** A 404 is fine: a chat whose first message was never delivered exists only in this browser. */
function erase(name: string, query: Input<"DELETE /api/conversations/{name}">["query"]): Promise<Loss> {
  return api("DELETE /api/conversations/{name}", { params: { name }, query }).catch((error: unknown) => {
    if (hasStatus(error, 404)) return NOTHING;
    throw error;
  });
}

function useLoss(name: string, keepMemories: boolean): UseQueryResult<Loss> {
  return useQuery({
    queryKey: ["loss", name, keepMemories],
    queryFn: () => erase(name, { preview: "true", keepMemories: `${keepMemories}` }),
    gcTime: 0,
  });
}
