import "./message.css";
import { type ReactNode, useDeferredValue } from "react";
import { Button } from "react-aria-components";
import { decisionIn } from "../approvals/approvals.ts";
import { Attachment } from "../attachments/attachment.tsx";
import { toHref } from "../route.ts";
import { Icon } from "../ui/icon.tsx";
import { AnswerFoot } from "./answer-foot.tsx";
import { editUnsent, type Unsent } from "./drafts.ts";
import type { Message } from "./history.ts";
import { Prose } from "./prose.tsx";
import { BLANK_REPLY } from "./reply.ts";
import { useReplies } from "./runs.ts";
import { deliver, useSending } from "./send.ts";
import { Steps } from "./steps.tsx";

export const SPEAKERS: Record<Message["role"], string> = {
  user: "You",
  command: "You",
  assistant: "Dormouse",
  notice: "Notice",
  trigger: "Scheduled task",
};

interface QuestionProps {
  message: Pick<Message, "id" | "role" | "speaker" | "text" | "attachments">;
  /** A status line, such as "Queued". */
  children?: ReactNode;
}

export function Question({ message, children }: QuestionProps): ReactNode {
  const { role, speaker, text, attachments } = message;
  const decision = role === "trigger" && decisionIn(message);
  if (decision) {
    return (
      <article className="message decision" aria-label="Decision">
        <p className="aside">{decision}</p>
        {children}
      </article>
    );
  }
  return (
    <article
      className={`message ${role === "command" ? "user" : role}`}
      aria-label={speaker ?? SPEAKERS[role]}
      data-id={message.id}
    >
      <Speaker name={speaker} />
      {role === "trigger" && (
        <p className="aside">
          <Icon name="clock" /> {SPEAKERS.trigger}
        </p>
      )}
      <p className="words" dir="auto">
        {text}
      </p>
      {attachments?.map((path) => (
        <Attachment key={path} path={path} />
      ))}
      {children}
    </article>
  );
}

export function UnsentQuestion({ message, onAct }: { message: Unsent; onAct(): void }): ReactNode {
  const sending = useSending((ids) => ids[message.id]);
  const action = (label: string, act: (message: Unsent) => void): ReactNode => (
    <Button
      className="button outlined"
      onPress={() => {
        onAct();
        act(message);
      }}
    >
      {label}
    </Button>
  );
  return (
    <Question message={{ ...message, role: "user" }}>
      {sending ? (
        <p className="aside slow">Sending…</p>
      ) : (
        <>
          <p role="alert" className="fault">
            Not sent. {message.fault}
          </p>
          <p className="aside">
            {action("Retry", deliver)} {action("Edit", editUnsent)}
          </p>
        </>
      )}
    </Question>
  );
}

interface AnswerProps {
  run: string | null;
  stored?: Message;
  toCommand?: boolean;
  onChoose?(command: string): void;
  onRetry?: (() => Promise<void>) | undefined;
}

/** Shows the stored reply or, until there is one, what its run has streamed. */
export function Answer({ run, stored, toCommand, onChoose, onRetry }: AnswerProps): ReactNode {
  const live = useReplies((replies) => replies[run ?? ""]) ?? BLANK_REPLY;
  const { role, text } = stored ?? live;
  const state = stored ? "done" : live.state;
  // Parsing a long answer again for each token must not hold up typing.
  const shown = useDeferredValue(text);
  // An approval has a card of its own under the message that asked for it.
  const choices =
    stored?.choices?.filter(({ command }) => toCommand || !/^\/(approve|deny) /.test(command)) ?? [];
  return (
    <article
      className={`message ${toCommand ? "assistant" : role}`}
      aria-label={stored?.speaker ?? SPEAKERS[role]}
      data-id={stored?.id}
      aria-busy={state !== "done"}
    >
      <Speaker name={stored?.speaker} />
      <Steps steps={live.steps} ended={state === "done"} />
      {role === "notice" && !toCommand ? (
        <p className="words">
          <Icon name="notice" /> {text}
        </p>
      ) : (
        <Prose text={shown} />
      )}
      {choices.length > 0 && (
        <p className="choices">
          {choices.map(({ label, command }) => (
            <Button key={command} className="button outlined" onPress={() => onChoose?.(command)}>
              <bdi>{label}</bdi>
            </Button>
          ))}
        </p>
      )}
      {stored?.job?.startsWith("p_") && (
        <a className="aside" href={toHref({ page: "plans", plan: stored.job })}>
          Open the plan
        </a>
      )}
      {stored && !toCommand && <AnswerFoot message={stored} onRetry={onRetry} />}
      {state === "working" && <span className="working" role="img" aria-label="Working" />}
      {state === "reconnecting" && <p className="aside">Reconnecting…</p>}
    </article>
  );
}

/** Hidden from screen readers, which have it as the message's label. */
function Speaker({ name }: { name: string | undefined }): ReactNode {
  return (
    name && (
      <p className="aside" dir="auto" aria-hidden="true">
        {name}
      </p>
    )
  );
}
