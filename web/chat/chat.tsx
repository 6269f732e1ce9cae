import "./chat.css";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, type RefObject, useRef, useState } from "react";
import { Fault } from "../ui/states.tsx";
import { Voice } from "../voice/lazy.tsx";
import type { Choice } from "./choice.ts";
import { Chooser } from "./chooser.tsx";
import { Composer } from "./composer.tsx";
import { setTyped } from "./drafts.ts";
import { Greeting } from "./greeting.tsx";
import { useHistory } from "./history.ts";
import { choose, send } from "./send.ts";
import { Transcript, type TranscriptHandle } from "./transcript.tsx";

interface Props {
  /** A new chat has no name until its first message. */
  conversation: string | undefined;
  input: RefObject<HTMLTextAreaElement | null>;
}

export function Chat({ conversation, input }: Props): ReactNode {
  const history = useHistory(conversation);
  const transcript = useRef<TranscriptHandle>(null);
  const focusInput = (): void => input.current?.focus();

  // In a new conversation, the chosen agent and model are sent with the first message.
  const begun = conversation !== undefined && history.begun;
  const [first, setFirst] = useState<Choice>({});
  const choosing = useMutation({ mutationFn: (change: Choice) => choose(conversation ?? "", change) });
  const choice = begun ? { ...history.choice, ...(choosing.isPending && choosing.variables) } : first;

  function suggest(text: string): void {
    setTyped(conversation ?? "", text);
    focusInput();
  }

  function onSend(text: string, attachments: string[]): void {
    transcript.current?.toBottom();
    send(conversation, text, attachments, begun ? {} : first);
  }

  return (
    <>
      <Transcript
        key={conversation}
        ref={transcript}
        conversation={conversation}
        history={history}
        empty={<Greeting onPick={suggest} focusInput={focusInput} />}
        focusInput={focusInput}
      />
      <div className="column">
        <Fault>{choosing.error?.message}</Fault>
        <Composer conversation={conversation} running={history.running} input={input} onSend={onSend}>
          <Voice
            conversation={conversation}
            choice={begun ? {} : first}
            said={history.said}
            onSend={() => transcript.current?.toBottom()}
          />
        </Composer>
        <Chooser
          choice={choice}
          onChoose={(change) => (begun ? choosing.mutate(change) : setFirst({ ...first, ...change }))}
        />
      </div>
    </>
  );
}
