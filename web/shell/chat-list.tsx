import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import { toHref } from "../route.ts";
import { Icon } from "../ui/icon.tsx";
import { ReadFault } from "../ui/read-fault.tsx";
import type { Conversations } from "./conversations.ts";

interface Props extends Conversations {
  current: string | undefined;
  onChoose(): void;
}

export function ChatList({ entries, read, current, onChoose }: Props): ReactNode {
  return (
    <div className="list">
      <h2>Chats</h2>
      <ul aria-label="Chats">
        {entries.map(({ name, title, unread, asks }) => (
          <li key={name}>
            <a
              className="button entry"
              href={toHref({ chat: name })}
              aria-current={name === current ? "page" : undefined}
              onClick={onChoose}
            >
              <span dir="auto">{title}</span>
              {asks && (
                <span className="asks" role="img" aria-label="needs approval">
                  <Icon name="shield" />
                </span>
              )}
              {unread && <span className="unread" role="img" aria-label="unread" />}
            </a>
          </li>
        ))}
      </ul>
      {read.isSuccess && entries.length === 0 && (
        <p className="detail">Your conversations will appear here.</p>
      )}
      {read.hasNextPage && (
        <Button className="button entry" onPress={() => read.fetchNextPage()}>
          Show more
        </Button>
      )}
      <ReadFault read={read} />
    </div>
  );
}
