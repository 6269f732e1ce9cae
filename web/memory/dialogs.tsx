import { type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { cache } from "../api/cache.ts";
import { ask, change, url } from "../api/reads.ts";
import { NO_TIME_LIMIT } from "../api/request.ts";
import { replaceRoute } from "../route.ts";
import { Confirm, FormDialog } from "../ui/dialog.tsx";
import { Field, Select } from "../ui/field.tsx";
import { clipped, counted, labelOf } from "../ui/format.ts";
import { type Closable, openDialog, toast } from "../ui/overlays.tsx";
import { Row } from "../ui/page.tsx";
import { List } from "../ui/parts.tsx";
import { editedRecord, type Spec } from "../ui/record.ts";
import { editSettings, Options, RecordFields } from "../ui/record-fields.tsx";
import { fieldsOf, type Memory, type MemoryType, TYPES } from "./memories.ts";

type Target = { id: string } | { text: string };

interface Preview {
  erased: number;
  items: { kind: string; text: string }[];
}

const FILING: Spec[] = [
  { key: "tags", label: "Tags", hint: "One a line", kind: "lines" },
  { key: "importance", label: "Importance", hint: "From 0 to 10", kind: "number", required: true },
];

export function NewMemory({ onClose }: Closable): ReactNode {
  const [type, setType] = useState<MemoryType>("fact");
  const specs = fieldsOf(type);
  return (
    <FormDialog
      title="Add a memory"
      submit="Add"
      onSubmit={(texts) => change("/api/memories", { body: { type, ...editedRecord(specs, {}, texts) } })}
      onClose={onClose}
    >
      <Select label="Type" value={type} onChange={(event) => setType(event.target.value as MemoryType)}>
        <Options words={TYPES} />
      </Select>
      <RecordFields key={type} specs={specs} />
    </FormDialog>
  );
}

export function correct(memory: Memory): void {
  const { id, type, statement, subject, predicate, object } = memory;
  const specs = fieldsOf(type);
  function save(texts: Record<string, string>): Promise<unknown> {
    const fields = editedRecord(specs, memory, texts);
    // These restate a fact, so beside new words they would keep the mistake alive.
    const triple = type === "fact" && fields.statement === statement && { subject, predicate, object };
    return change(url`/api/memories/${id}`, { method: "PUT", body: { type, ...fields, ...triple } });
  }
  openDialog((onClose) => (
    <FormDialog title="Correct this memory" submit="Save" onSubmit={save} onClose={onClose}>
      <RecordFields specs={specs} record={memory} />
      <p className="detail">The old words stay in its history. To erase them, forget them.</p>
    </FormDialog>
  ));
}

export function amend({ id }: Memory, head: object): Promise<unknown> {
  return change(url`/api/memories/${id}`, { method: "PATCH", body: head });
}

export function editFiling(memory: Memory): void {
  editSettings("Tags and importance", FILING, memory, (edits) =>
    amend(memory, edits.tags === null ? { ...edits, tags: [] } : edits),
  );
}

export function forgetPhrase(): void {
  openDialog((onClose) => (
    <FormDialog
      title="Forget a phrase"
      submit="Show what would go"
      onSubmit={({ text = "" }) => forget({ text })}
      onClose={onClose}
    >
      <p>Every memory, message, schedule and file that holds it is reached, even inside a longer word.</p>
      <Field label="Phrase" name="text" minLength={2} autoComplete="off" isRequired autoFocus />
    </FormDialog>
  ));
}

/** Shows all that would go with it, and then asks. */
export async function forget(target: Target): Promise<void> {
  const { erased, items } = await askToForget({ ...target, preview: true });
  if (erased === 0) throw new Error("Nothing holds that phrase.");
  async function erase(): Promise<void> {
    const done = await askToForget(target);
    // Its own page must be gone before anything is read again.
    flushSync(() => replaceRoute({ page: "memory" }));
    await cache.invalidateQueries();
    toast(`Forgotten: ${counted(done.erased, "thing")}.`);
  }
  openDialog((onClose) => (
    <Confirm title="Forget for good?" submit="Forget" onSubmit={erase} onClose={onClose}>
      <p>This erases {counted(erased, "thing")}, and cannot be undone.</p>
      <List label="What would be erased" items={items}>
        {({ kind, text }, index) => <Row key={index} title={clipped(text, 200)} detail={labelOf(kind)} />}
      </List>
      {erased > items.length && <p className="detail">And {erased - items.length} more.</p>}
    </Confirm>
  ));
}

function askToForget(body: Target & { preview?: true }): Promise<Preview> {
  return ask("/api/forget", { ...NO_TIME_LIMIT, body });
}
