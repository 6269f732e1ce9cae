import "../ui/menu.css";
import { useQuery } from "@tanstack/react-query";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useState } from "react";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";

type Command = Output<"GET /api/commands">["commands"][number];

interface CommandMenu {
  list: ReactNode;
  /** For the message box, which keeps the focus. */
  aria: ComponentProps<"textarea">;
  /** Returns whether the menu handled the key. */
  takeKey(event: KeyboardEvent): boolean;
}

const LIST = "commands";
const optionId = (name: string): string => `command-${name}`;
const reveal = (option: HTMLElement | null): void => void option?.scrollIntoView({ block: "nearest" });

/** Suggests the commands that match a message's first word. */
export function useCommandMenu(text: string, setText: (text: string) => void): CommandMenu {
  const [, sign, typed] = /^([/!])([\w-]*)$/.exec(text.toLowerCase()) ?? [];
  const { data = [] } = useQuery({
    queryKey: ["commands"],
    queryFn: async () => (await api("GET /api/commands")).commands,
    enabled: typed !== undefined,
    staleTime: 0,
  });
  const [moved, setMoved] = useState({ text, by: 0, dismissed: false });
  if (moved.text !== text) setMoved({ text, by: 0, dismissed: false });
  const commands = typed === undefined || moved.dismissed ? [] : matching(data, typed);
  const active = commands.at(moved.by % commands.length);
  if (!active) return { list: null, aria: {}, takeKey: () => false };

  const complete = ({ name }: Command): void => setText(`${sign}${name} `);
  const keys: Record<string, (() => void) | false> = {
    ArrowDown: () => setMoved({ ...moved, by: moved.by + 1 }),
    ArrowUp: () => setMoved({ ...moved, by: moved.by - 1 }),
    Escape: () => setMoved({ ...moved, dismissed: true }),
    Tab: () => complete(active),
    // A name that was typed in full is sent.
    Enter: active.name !== typed && (() => complete(active)),
  };
  return {
    aria: {
      "aria-controls": LIST,
      "aria-activedescendant": optionId(active.name),
      "aria-autocomplete": "list",
    },
    takeKey({ key, shiftKey }) {
      const act = !shiftKey && keys[key];
      if (act) act();
      return Boolean(act);
    },
    list: (
      <div id={LIST} className="popover commands" role="listbox" aria-label="Commands" tabIndex={0}>
        {commands.map((command) => (
          <div
            key={command.name}
            ref={command === active ? reveal : undefined}
            id={optionId(command.name)}
            className="option"
            role="option"
            tabIndex={-1}
            aria-selected={command === active}
            onMouseDown={(event) => {
              event.preventDefault();
              complete(command);
            }}
          >
            <span>
              /{command.name} <span className="detail">{command.usage}</span>
            </span>
            <span className="detail">{command.summary}</span>
          </div>
        ))}
      </div>
    ),
  };
}

/** Sorted by where the typed text occurs in the name, so an exact match comes first. */
function matching(commands: Command[], typed: string): Command[] {
  return commands
    .filter(({ name }) => name.includes(typed))
    .sort((a, b) => a.name.indexOf(typed) - b.name.indexOf(typed) || a.name.localeCompare(b.name));
}
