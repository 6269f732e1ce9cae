import "./attachments.css";
import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import { setAttached } from "../chat/drafts.ts";
import { Icon } from "../ui/icon.tsx";
import { Literal } from "../ui/literal.tsx";
import { discard, getFileName, isImage } from "./files.ts";
import { dropUpload, type Upload } from "./uploads.ts";

interface Props {
  conversation: string;
  attached: string[];
  uploads: Upload[];
  onRemove(): void;
}

/** The files of the message that is being written. */
export function Tray({ conversation, attached, uploads, onRemove }: Props): ReactNode {
  const remover = (label: string, remove: () => void): ReactNode => (
    <Button
      className="button round"
      aria-label={label}
      onPress={() => {
        onRemove();
        remove();
      }}
    >
      <Icon name="close" />
    </Button>
  );
  const detach = (path: string): void => {
    setAttached(
      conversation,
      attached.filter((other) => other !== path),
    );
    discard(path);
  };
  return (
    <ul className="tray" aria-label="Attachments" aria-live="polite">
      {attached.map((path) => (
        <li key={path} className="file">
          <Icon name={isImage(path) ? "media" : "editor"} />
          <Literal text={getFileName(path)} />
          {remover(`Remove ${getFileName(path)}`, () => detach(path))}
        </li>
      ))}
      {uploads.map((upload) => (
        <li key={upload.id} className={upload.fault ? "failed" : "file"}>
          {upload.fault ? (
            <p role="alert" className="fault">
              <Literal text={upload.name} /> was not attached. {upload.fault}
            </p>
          ) : (
            <>
              <Icon name="clock" /> <Literal text={`Uploading ${upload.name}…`} />
            </>
          )}
          {remover(`Remove ${upload.name}`, () => dropUpload(upload))}
        </li>
      ))}
    </ul>
  );
}
