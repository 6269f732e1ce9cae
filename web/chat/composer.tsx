import { useMutation } from "@tanstack/react-query";
import type { ClipboardEvent, KeyboardEvent, ReactNode, RefObject } from "react";
import { Button, FileTrigger } from "react-aria-components";
import { useShallow } from "zustand/react/shallow";
import { pastedFiles, useFileDrop } from "../attachments/drop.ts";
import { getFileName } from "../attachments/files.ts";
import { Tray } from "../attachments/tray.tsx";
import { attach, dropUpload, useUploads } from "../attachments/uploads.ts";
import { Icon } from "../ui/icon.tsx";
import { useCommandMenu } from "./command-menu.tsx";
import { attachedIn, setAttached, setTyped, typedIn, useDrafts } from "./drafts.ts";
import { stopRun } from "./runs.ts";

/** Safari ends an IME composition before the Enter that confirms it. Only this key code identifies that Enter. */
const IME_KEY_CODE = 229;

interface Props {
  conversation: string | undefined;
  running: string | undefined;
  input: RefObject<HTMLTextAreaElement | null>;
  onSend(text: string, attachments: string[]): void;
  /** Further buttons. */
  children: ReactNode;
}

export function Composer({ conversation = "", running, input, onSend, children }: Props): ReactNode {
  const text = useDrafts((drafts) => typedIn(drafts, conversation));
  const attached = useDrafts(useShallow((drafts) => attachedIn(drafts, conversation)));
  const uploads = useUploads().uploads.filter((upload) => upload.conversation === conversation);
  const dropping = useFileDrop(conversation);
  const ready = (text.trim() !== "" || attached.length > 0) && uploads.every(({ fault }) => fault);
  const menu = useCommandMenu(text, (command) => setTyped(conversation, command));
  const stop = useMutation({ mutationFn: stopRun });

  function submit(): void {
    input.current?.focus();
    if (!ready) return;
    // The API requires text, so a message with only attachments lists their names.
    onSend(text.trimEnd() || attached.map(getFileName).join(", "), attached);
    setTyped(conversation, "");
    setAttached(conversation, []);
    uploads.forEach(dropUpload);
  }

  function attachAll(files: Iterable<File>): void {
    for (const file of files) void attach(conversation, file);
    input.current?.focus();
  }

  function onPaste(event: ClipboardEvent): void {
    const files = pastedFiles(event.clipboardData);
    if (files.length > 0) event.preventDefault();
    attachAll(files);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const composing = event.nativeEvent.isComposing || event.keyCode === IME_KEY_CODE;
    if (composing) return;
    const taken = menu.takeKey(event);
    const sends = !taken && event.key === "Enter" && !event.shiftKey;
    if (taken || sends) event.preventDefault();
    if (sends) submit();
  }

  return (
    <>
      {stop.error && stop.variables === running && (
        <p role="alert" className="fault">
          Not stopped. {stop.error.message}
        </p>
      )}
      <Tray
        conversation={conversation}
        attached={attached}
        uploads={uploads}
        onRemove={() => input.current?.focus()}
      />
      <div className={dropping ? "composer dropping" : "composer"}>
        {menu.list}
        <FileTrigger allowsMultiple onSelect={(files) => attachAll(files ?? [])}>
          <Button className="button round" aria-label="Attach files">
            <Icon name="attach" />
          </Button>
        </FileTrigger>
        <textarea
          ref={input}
          aria-label="Message"
          placeholder={dropping ? "Drop to attach" : "Message, or / for commands"}
          enterKeyHint="send"
          dir="auto"
          rows={1}
          // biome-ignore lint/a11y/noAutofocus: writing is what the page is for, except where a keyboard would cover it
          autoFocus={!matchMedia("(pointer: coarse)").matches}
          value={text}
          onChange={(event) => setTyped(conversation, event.target.value)}
          onKeyDown={onKeyDown}
          onPaste={onPaste}
          {...menu.aria}
        />
        {children}
        {running && (
          <Button
            className="button round outlined"
            aria-label="Stop"
            onPress={() => {
              input.current?.focus();
              stop.mutate(running);
            }}
          >
            <Icon name="stop" />
          </Button>
        )}
        <Button className="button round primary" aria-label="Send" isDisabled={!ready} onPress={submit}>
          <Icon name="send" />
        </Button>
      </div>
    </>
  );
}
