import "./shell.css";
import { lazy, type ReactNode, Suspense, useEffect, useRef, useState } from "react";
import { Button } from "react-aria-components";
import type { Person } from "../api/session.ts";
import { Chat } from "../chat/chat.tsx";
import { PAGES } from "../pages.ts";
import { useRoute } from "../route.ts";
import { Icon } from "../ui/icon.tsx";
import { Boundary, Loading } from "../ui/states.tsx";
import { ChatActions } from "./chat-actions.tsx";
import { useConversations } from "./conversations.ts";
import { useStayCurrent } from "./current.ts";
import { Sidebar } from "./sidebar.tsx";

// Loaded on demand: react-aria's dialogs and menus together are a fifth of the script.
const Drawer = lazy(async () => ({ default: (await import("./drawer.tsx")).Drawer }));
const Search = lazy(async () => ({ default: (await import("./search.tsx")).Search }));

export function Shell({ user }: { user: Person }): ReactNode {
  const route = useRoute();
  const page = PAGES.find(({ name }) => name === route.page);
  const current = (!page && route.chat) || undefined;
  const conversations = useConversations(current);
  const input = useRef<HTMLTextAreaElement>(null);
  useStayCurrent();

  const [overlay, setOverlay] = useState<"drawer" | "search">();
  const close = (): void => setOverlay(undefined);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setOverlay("search");
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  const open = conversations.entries.find(({ name }) => name === current);
  const title = page?.title ?? open?.title ?? (current ? "Chat" : "New chat");
  const news = conversations.entries.some(({ unread }) => unread);
  useEffect(() => {
    document.title = `${news ? "• " : ""}${title} – Dormouse`;
    return () => {
      document.title = "Dormouse";
    };
  }, [title, news]);

  const sidebar = { user, conversations, current, page, onSearch: () => setOverlay("search") };
  return (
    <div className="shell">
      <Sidebar {...sidebar} onChoose={() => setTimeout(() => input.current?.focus())} />
      <main>
        <header>
          <Button
            className="button round menu"
            aria-label="Menu"
            aria-haspopup="dialog"
            onPress={() => setOverlay("drawer")}
          >
            <Icon name="menu" />
            {news && <span className="unread" />}
          </Button>
          <h1 dir="auto">{title}</h1>
          {open && <ChatActions key={open.name} {...open} />}
        </header>
        {page ? (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard must reach it
          <div key={page.name} className="sheet" tabIndex={0}>
            <Boundary>
              <Suspense fallback={<Loading />}>
                <page.View />
              </Suspense>
            </Boundary>
          </div>
        ) : (
          <Chat conversation={current} input={input} />
        )}
      </main>
      <Suspense>
        {overlay === "search" && <Search onClose={close} />}
        {overlay === "drawer" && (
          <Drawer onClose={close}>
            <Sidebar {...sidebar} onChoose={close} />
          </Drawer>
        )}
      </Suspense>
    </div>
  );
}
