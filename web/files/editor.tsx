import { change, url } from "../api/reads.ts";
import { NO_TIME_LIMIT } from "../api/request.ts";
import { fetchFile } from "../attachments/files.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { openDialog, toast } from "../ui/overlays.tsx";

export function saveFile(path: string, body: Blob): Promise<{ previous?: string }> {
  return change(url`/api/files?path=${path}`, { ...NO_TIME_LIMIT, method: "PUT", body });
}

export async function readText(path: string): Promise<string> {
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(
    await (await fetchFile(path)).arrayBuffer(),
  );
}

export function editText(path: string, before: string): void {
  // A text area knows only one kind of line ending.
  const ending = before.includes("\r\n") ? "\r\n" : "\n";
  async function save({ text = "" }: Record<string, string>): Promise<void> {
    const after = text.replaceAll("\n", ending);
    if (after !== before) await saveFile(path, new Blob([after]));
  }
  openDialog((onClose) => (
    <FormDialog title={path} submit="Save" onSubmit={save} onClose={onClose} wide>
      <div className="source">
        <Field label="Text" name="text" rows={14} defaultValue={before} autoFocus />
      </div>
    </FormDialog>
  ));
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
