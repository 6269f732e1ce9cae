import { type ReactNode, useState } from "react";
import { change } from "../api/reads.ts";
import { hasStatus, NO_TIME_LIMIT } from "../api/request.ts";
import type { Input, Output } from "../api/routes.ts";
import { rawApi } from "../api/session.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { type Closable, openDialog, toast } from "../ui/overlays.tsx";

/** A file's text at one moment. A file that does not exist has no `etag`. */
export interface Version {
  text: string;
  etag: string | null;
}

const CHANGED =
  "The file changed while you were editing, so your text is not saved yet. Copy in what you want to keep, and save again.";
const DELETED = "The file was deleted while you were editing. Save again to bring it back with your text.";

export const NO_FILE: Version = { text: "", etag: null };

export function saveFile(
  path: string,
  body: Blob,
  headers?: Input<"PUT /api/files">["headers"],
): Promise<Output<"PUT /api/files">> {
  return change("PUT /api/files", { ...NO_TIME_LIMIT, query: { path }, body, headers });
}

export async function readText(path: string): Promise<Version> {
  const response = await rawApi("GET /api/files/content", { ...NO_TIME_LIMIT, query: { path } });
  const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  return { text: decoder.decode(await response.arrayBuffer()), etag: response.headers.get("ETag") };
}

export function editText(path: string, opened: Version): void {
  openDialog((onClose) => <Editor path={path} opened={opened} onClose={onClose} />);
}

/** Saves only over the version that the user has seen. A newer one is shown beside their text first. */
function Editor({ path, opened, onClose }: Closable & { path: string; opened: Version }): ReactNode {
  const [seen, setSeen] = useState(opened);
  // A textarea turns CRLF into LF, so the file's line ending is restored on saving.
  const ending = opened.text.includes("\r\n") ? "\r\n" : "\n";
  async function save({ text = "" }: Record<string, string>): Promise<void> {
    const after = text.replaceAll("\n", ending);
    if (after === seen.text) return;
    try {
      await saveFile(
        path,
        new Blob([after]),
        seen.etag ? { "if-match": seen.etag } : { "if-none-match": "*" },
      );
    } catch (error) {
      if (!hasStatus(error, 412)) throw error;
      const current = await readText(path).catch((fault: unknown) => {
        if (hasStatus(fault, 404)) return { ...NO_FILE };
        throw fault;
      });
      // An earlier attempt was saved, but its response was lost.
      if (current.etag && current.text === after) return;
      setSeen(current);
      throw new Error(current.etag ? CHANGED : DELETED);
    }
  }
  const isBehind = seen !== opened;
  return (
    <FormDialog
      title={path}
      submit={isBehind ? "Save my text" : "Save"}
      onSubmit={save}
      onClose={onClose}
      wide
    >
      <div className="source">
        <Field label="Text" name="text" rows={isBehind ? 7 : 14} defaultValue={opened.text} autoFocus />
      </div>
      {isBehind && seen.etag && (
        <div className="source">
          <Field label="The file as it is now" rows={5} value={seen.text} isReadOnly />
        </div>
      )}
    </FormDialog>
  );
}

export function newText(folder: string): void {
  async function save({ name, text = "" }: Record<string, string>): Promise<void> {
    const { previous } = await saveFile(`${folder}/${name}`, new Blob([text]));
    if (previous) toast("It replaced a file of that name, which is kept as an earlier version.");
  }
  openDialog((onClose) => (
    <FormDialog title="New file" submit="Save" onSubmit={save} onClose={onClose} wide>
      <Field
        label="Name"
        hint="A / makes a folder"
        name="name"
        placeholder="notes/plan.md"
        autoComplete="off"
        isRequired
        autoFocus
      />
      <div className="source">
        <Field label="Text" name="text" rows={10} />
      </div>
    </FormDialog>
  ));
}
