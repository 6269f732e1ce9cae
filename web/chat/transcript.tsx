import { type ReactNode, type Ref, useImperativeHandle } from "react";
import { Button } from "react-aria-components";
import { ApprovalCard } from "../approvals/approval-card.tsx";
import { groupApprovals, type PlacedApproval, useApprovals } from "../approvals/approvals.ts";
import { Icon } from "../ui/icon.tsx";
import { ReadFault } from "../ui/read-fault.tsx";
import { Announcer } from "./announcer.tsx";
import type { History, Message } from "./history.ts";
import { useLinkedMessage } from "./linked-message.ts";
import { Answer, Question, UnsentQuestion } from "./message.tsx";
import { useScroll } from "./scroll.ts";
import { answerAgain, send } from "./send.ts";
import { useTasks } from "./tasks.ts";

export interface TranscriptHandle {
  toBottom(): void;
}

interface Props {
  ref: Ref<TranscriptHandle>;
  conversation: string | undefined;
  history: History;
  /** Shown when nothing has been said. */
  empty: ReactNode;
  focusInput(): void;
}

const isAnswer = ({ role }: Message): boolean => role === "assistant" || role === "notice";

const cards = (approvals: PlacedApproval[]): ReactNode[] =>
  groupApprovals(approvals).map((group) => (
    <ApprovalCard key={`approval ${group[0].id}`} approvals={group} />
  ));

export function Transcript({ ref, conversation, history, empty, focusInput }: Props): ReactNode {
  const { said, running, queued, unsent, read } = history;
  const scroll = useScroll();
  const { frame, following, toBottom, holdPlace } = scroll;
  useLinkedMessage(history, scroll);
  useImperativeHandle(ref, () => ({ toBottom }));
  // For buttons that are removed when pressed, which would lose the focus.
  const focusFrame = (): void => frame.current?.focus({ preventScroll: true });

  const asking = useApprovals();
  const approvals = asking.approvals.filter(({ place }) => place !== undefined && place === conversation);
  // The message that asked may be on a page that is not loaded.
  const unplaced = approvals.filter(
    ({ state, follows }) => state === "pending" && !said.some(({ id }) => id === follows),
  );
  const working = useTasks().data?.filter((task) => task.run && task.conversation === conversation) ?? [];

  const commands = new Set(said.filter(({ role }) => role === "command").map(({ run }) => run));
  const choose = (command: string): void => {
    send(conversation, command, []);
    toBottom();
  };

  const lastAsked = said.findLast(({ role }) => role === "user" || role === "trigger");
  const retriable = !running && lastAsked?.role === "user" ? lastAsked.run : null;
  const retry = async (run: string): Promise<void> => {
    focusFrame();
    toBottom();
    await answerAgain(run);
  };

  // One list, so that an element stays in place as its message goes from live to stored.
  const entries = [
    ...said.flatMap((message) =>
      isAnswer(message) ? (
        [
          <Answer
            key={`answer ${message.id}`}
            run={message.job ? null : message.run}
            stored={message}
            toCommand={commands.has(message.run)}
            onChoose={choose}
            onRetry={message.id === retriable ? () => retry(message.id) : undefined}
          />,
          ...cards(approvals.filter(({ follows }) => follows === message.id)),
        ]
      ) : (
        <Question key={message.id} message={message} />
      ),
    ),
    ...(running ? [<Answer key={`answer ${running}`} run={running} />] : []),
    ...cards(unplaced),
    ...queued.map((message) => (
      <Question key={message.id} message={message}>
        <p className="aside">Queued</p>
      </Question>
    )),
    ...unsent.map((message) => (
      <UnsentQuestion key={`unsent ${message.id}`} message={message} onAct={focusInput} />
    )),
    ...working.map(({ id, title }) => (
      <p key={`task ${id}`} className="aside step">
        <Icon name="clock" />{" "}
        <span>
          Working in the background: <bdi>{title}</bdi>
        </span>
      </p>
    )),
  ];

  return (
    <div className="transcript">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it */}
      <section ref={frame} aria-label="Transcript" tabIndex={0}>
        <div className="column">
          {read.hasNextPage && (
            <Button
              className="button outlined earlier"
              onPress={() => {
                focusFrame();
                holdPlace();
                void read.fetchNextPage();
              }}
            >
              Show earlier messages
            </Button>
          )}
          {entries.length > 0 ? entries : read.isSuccess && empty}
          <ReadFault read={read.failureReason ? read : asking.read} />
        </div>
      </section>
      {!following && (
        <Button
          className="button round outlined latest"
          aria-label="Go to the latest"
          onPress={() => {
            focusFrame();
            toBottom();
          }}
        >
          <Icon name="down" />
        </Button>
      )}
      {read.data !== undefined && <Announcer answer={said.findLast(isAnswer)} />}
    </div>
  );
}
