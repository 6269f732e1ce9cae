// Dialogs and toasts. They are rendered outside the row that opened them, which a refetch may remove.
import "./parts.css";
import { Fragment, type ReactNode, useEffect, useRef } from "react";
import { Button } from "react-aria-components";
import { create } from "zustand";
import { Confirm } from "./dialog.tsx";
import { Icon } from "./icon.tsx";

export interface Closable {
  onClose(): void;
}

interface Overlaid {
  dialogs: { key: number; content: ReactNode }[];
  toast: { text: string; failed: boolean } | undefined;
}

const TOAST_MS = 5000;
const NOTHING: Overlaid = { dialogs: [], toast: undefined };

const useOverlaid = create(() => NOTHING);
let opened = 0;

export function openDialog(draw: (onClose: () => void) => ReactNode): void {
  const key = opened++;
  const close = (): void =>
    useOverlaid.setState(({ dialogs }) => ({ dialogs: dialogs.filter((dialog) => dialog.key !== key) }));
  useOverlaid.setState(({ dialogs }) => ({ dialogs: [...dialogs, { key, content: draw(close) }] }));
}

/** Runs `work` once the user confirms. `loss` says what cannot be undone. */
export function confirmThen(title: string, submit: string, loss: string, work: () => Promise<unknown>): void {
  openDialog((onClose) => (
    <Confirm title={title} submit={submit} onSubmit={work} onClose={onClose}>
      <p>{loss}</p>
    </Confirm>
  ));
}

export function toast(text: string, failed = false): void {
  useOverlaid.setState({ toast: { text, failed } });
}

/** Shows a promise's outcome in a toast. An error stays until it is dismissed. */
export function report(work: Promise<unknown>, done?: string): void {
  useOverlaid.setState({ toast: undefined });
  work.then(
    () => done && toast(done),
    (error: Error) => toast(error.message, true),
  );
}

export function Overlays(): ReactNode {
  const { dialogs, toast } = useOverlaid();
  const place = useRef<HTMLDivElement>(null);
  const dismiss = (): void => useOverlaid.setState({ toast: undefined });

  useEffect(() => () => useOverlaid.setState(NOTHING), []);
  useEffect(() => {
    if (!toast || toast.failed) return;
    const timer = setTimeout(() => useOverlaid.setState({ toast: undefined }), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);
  // Deleting a row loses the focus. Move it to the page, or Tab would start again from the navigation.
  useEffect(() => {
    if (dialogs.length > 0 || opened === 0) return;
    const sheet = place.current?.closest<HTMLElement>("[tabindex]");
    const rescue = (): unknown => document.activeElement === document.body && sheet?.focus();
    const timer = setTimeout(rescue, 100);
    return () => clearTimeout(timer);
  }, [dialogs]);

  return (
    <div ref={place} className="overlays" aria-live="polite" data-react-aria-top-layer>
      {dialogs.map(({ key, content }) => (
        <Fragment key={key}>{content}</Fragment>
      ))}
      {toast && (
        <div className="toast" role={toast.failed ? "alert" : "status"}>
          <Icon name={toast.failed ? "notice" : "done"} />
          <p>{toast.text}</p>
          <Button className="button round" aria-label="Dismiss" onPress={dismiss}>
            <Icon name="close" />
          </Button>
        </div>
      )}
    </div>
  );
}
