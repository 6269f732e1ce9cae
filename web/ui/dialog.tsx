// A dialog is open for as long as it is drawn: `{editing && <FormDialog … onClose={() => setEditing(false)} />}`.
import "./dialog.css";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Dialog as AriaDialog, Button, Form, Heading, Modal } from "react-aria-components";
import { Icon } from "./icon.tsx";
import { Fault } from "./states.tsx";

interface DialogProps {
  title: string;
  onClose(): void;
  wide?: boolean;
  children: ReactNode;
}

export function Dialog({
  title,
  onClose,
  wide,
  children,
  role,
  isDismissable = true,
}: DialogProps & { role?: "alertdialog"; isDismissable?: boolean }): ReactNode {
  return (
    <Modal
      className={wide ? "dialog wide" : "dialog"}
      isOpen
      isDismissable={isDismissable}
      onOpenChange={onClose}
    >
      <AriaDialog role={role}>
        <div className="top">
          <Heading slot="title" dir="auto">
            {title}
          </Heading>
          <Button className="button round" aria-label="Close" onPress={onClose}>
            <Icon name="close" />
          </Button>
        </div>
        {children}
      </AriaDialog>
    </Modal>
  );
}

interface FormProps extends DialogProps {
  /** The submit button's label. */
  submit: string;
  /** Gets the named fields. The dialog closes when it resolves, and stays, with the message, when it rejects. */
  onSubmit(values: Record<string, string>): Promise<unknown>;
}

/** A stray click outside does not close it, since that would lose what was typed. */
export function FormDialog({
  submit,
  onSubmit,
  children,
  danger,
  ...dialog
}: FormProps & { danger?: boolean }): ReactNode {
  // The values can hold a secret, so they are not kept.
  const saving = useMutation({ mutationFn: onSubmit, gcTime: 0 });
  return (
    <Dialog {...dialog} role={danger ? "alertdialog" : undefined} isDismissable={false}>
      <Form
        onSubmit={(event) => {
          event.preventDefault();
          const values = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
          if (!saving.isPending) saving.mutate(values, { onSuccess: () => dialog.onClose() });
        }}
      >
        {children}
        <Fault>{saving.error?.message}</Fault>
        <div className="actions">
          <Button className="button outlined" onPress={dialog.onClose}>
            Cancel
          </Button>
          <button
            type="submit"
            className={`button ${danger ? "danger" : "primary"}`}
            aria-disabled={saving.isPending}
          >
            {submit}
          </button>
        </div>
      </Form>
    </Dialog>
  );
}

/** Confirms an action that cannot be undone. The children say what will be lost. */
export function Confirm(props: FormProps): ReactNode {
  return <FormDialog {...props} danger />;
}
