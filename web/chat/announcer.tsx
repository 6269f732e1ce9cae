import { type ReactNode, useMemo, useState } from "react";
import type { Message } from "./history.ts";
import { plainText } from "./markdown.ts";
import { SPEAKERS } from "./message.tsx";

/** Announces each finished answer to screen readers, except the one that was there when the chat opened. */
export function Announcer({ answer }: { answer: Message | undefined }): ReactNode {
  const [first] = useState(answer?.id);
  const words = useMemo(
    () => answer && answer.id !== first && `${SPEAKERS[answer.role]}: ${plainText(answer.text)}`,
    [answer, first],
  );
  return (
    <div className="unseen" role="status">
      <p key={answer?.id}>{words}</p>
    </div>
  );
}
