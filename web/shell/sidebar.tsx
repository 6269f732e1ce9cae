import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import { type Person, signOut } from "../api/session.ts";
import { GROUPS, PAGES, type PageEntry, pagesFor } from "../pages.ts";
import { useProfile } from "../profile/profile.ts";
import { toHref } from "../route.ts";
import { Icon, Logo } from "../ui/icon.tsx";
import { Fault } from "../ui/states.tsx";
import { ChatList } from "./chat-list.tsx";
import type { Conversations } from "./conversations.ts";

interface Props {
  user: Person;
  conversations: Conversations;
  current: string | undefined;
  page: PageEntry | undefined;
  onChoose(): void;
  onSearch(): void;
}

const [BESIDE_CHAT] = GROUPS;

/** Lists the chats and the main pages or, on a settings page, all the pages. */
export function Sidebar({ user, conversations, current, page, onChoose, onSearch }: Props): ReactNode {
  const name = useProfile().data?.name || user.name || user.email;
  const leaving = useMutation({ mutationFn: signOut });
  const linksOf = (group: PageEntry["group"]): ReactNode => (
    <ul>
      {pagesFor(user)
        .filter((one) => one.group === group)
        .map(({ name, title, icon }) => (
          <li key={name}>
            <a
              className="button entry"
              href={toHref({ page: name })}
              aria-current={name === page?.name ? "page" : undefined}
              onClick={onChoose}
            >
              <Icon name={icon} /> <span>{title}</span>
            </a>
          </li>
        ))}
    </ul>
  );
  const inSettings = page && page.group !== BESIDE_CHAT;
  return (
    <nav className="sidebar" aria-label="Main">
      <p className="brand">
        <Logo size={28} /> Dormouse
      </p>
      <a className="button outlined" href={toHref({})} onClick={onChoose}>
        <Icon name={inSettings ? "back" : "plus"} /> {inSettings ? "Back to chat" : "New chat"}
      </a>
      {inSettings ? (
        <div className="list">
          {GROUPS.map((group) => (
            <div key={group}>
              <h2>{group}</h2>
              {linksOf(group)}
            </div>
          ))}
        </div>
      ) : (
        <>
          <div>
            <Button className="button entry" onPress={onSearch}>
              <Icon name="search" /> <span>Search chats</span>
            </Button>
            {linksOf(BESIDE_CHAT)}
          </div>
          <ChatList {...conversations} current={current} onChoose={onChoose} />
        </>
      )}
      <Fault>{leaving.error ? `You are still signed in. ${leaving.error.message}` : undefined}</Fault>
      <footer>
        <span title={user.email}>{name}</span>
        <a
          className="button round"
          href={toHref({ page: PAGES.find(({ group }) => group !== BESIDE_CHAT)?.name })}
          aria-label="Settings"
          title="Settings"
        >
          <Icon name="settings" />
        </a>
        <Button className="button round" aria-label="Sign out" onPress={() => leaving.mutate()}>
          <Icon name="leave" />
        </Button>
      </footer>
    </nav>
  );
}
