// Small parts that several pages are made of.
import "./parts.css";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useId, useState } from "react";
import { Button } from "react-aria-components";
import { Dialog } from "./dialog.tsx";
import { Icon, type IconName } from "./icon.tsx";
import { openDialog, report } from "./overlays.tsx";
import { Rows } from "./page.tsx";

const TYPING_PAUSE_MS = 250;

interface ActProps {
  icon?: IconName;
  look?: "primary" | "outlined" | "danger" | "";
  /** The accessible name, for a button whose text is the same on many rows. */
  label?: string;
  /** The toast that is shown on success. */
  done?: string;
  onPress(): unknown;
  children: ReactNode;
}

/** A button that ignores presses while its action runs, and shows the outcome in a toast. */
export function Act({ icon, look = "outlined", label, done, onPress, children }: ActProps): ReactNode {
  const work = useMutation({ mutationFn: async () => onPress(), gcTime: 0 });
  return (
    <Button
      className={`button ${look}`}
      aria-label={label}
      aria-disabled={work.isPending}
      onPress={() => work.isPending || report(work.mutateAsync(), done)}
    >
      {icon && <Icon name={icon} />} {children}
    </Button>
  );
}

interface ListProps<Item> {
  label: string;
  items: readonly Item[];
  empty?: ReactNode;
  children(item: Item, index: number): ReactNode;
}

export function List<Item>({ label, items, empty, children }: ListProps<Item>): ReactNode {
  return items.length === 0 ? empty : <Rows label={label}>{items.map(children)}</Rows>;
}

/** A list of names and values, without the empty ones. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Copyable({ label, text }: { label: string; text: string }): ReactNode {
  const id = useId();
  // Over plain http a page has no clipboard, but the text can still be selected.
  return (
    <div className="copyable">
      <label htmlFor={id}>{label}</label>
      <input id={id} readOnly value={text} onFocus={(event) => event.target.select()} />
      {isSecureContext && (
        <Act
          icon="copy"
          label={`Copy ${label}`}
          done="Copied."
          onPress={() => navigator.clipboard.writeText(text)}
        >
          Copy
        </Act>
      )}
    </div>
  );
}

/** Shows a key, a code or a link that cannot be read again. */
export function showOnce(title: string, advice: string, label: string, text: string, more?: ReactNode): void {
  openDialog((onClose) => (
    <Dialog title={title} onClose={onClose} isDismissable={false}>
      <p>{advice}</p>
      <Copyable label={label} text={text} />
      {more}
    </Dialog>
  ));
}

export function Verbatim({ children }: { children: ReactNode }): ReactNode {
  return <pre className="verbatim">{children}</pre>;
}

/** A search box that calls `onSearch` once typing pauses. */
export function Search({
  label,
  initial = "",
  onSearch,
}: {
  label: string;
  initial?: string;
  onSearch(text: string): void;
}): ReactNode {
  const [typed, setTyped] = useState(initial);
  const settled = useSettled(typed.trim());
  useEffect(() => onSearch(settled), [settled, onSearch]);
  return (
    <search className="finder">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={250}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
    </search>
  );
}

export function useSettled(value: string): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, TYPING_PAUSE_MS, value);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

interface Paged {
  hasNextPage: boolean;
  fetchNextPage(): Promise<unknown>;
}

export function ShowMore({ read }: { read: Paged }): ReactNode {
  return read.hasNextPage && <Act onPress={() => read.fetchNextPage()}>Show more</Act>;
}
