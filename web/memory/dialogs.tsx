import { type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { cache } from "../api/cache.ts";
import { change } from "../api/reads.ts";
import { NO_TIME_LIMIT } from "../api/request.ts";
import type { Body, Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { replaceRoute } from "../route.ts";
import { Confirm, FormDialog } from "../ui/dialog.tsx";
import { Check, Field, Select } from "../ui/field.tsx";
import { counted, formatLabel } from "../ui/format.ts";
import { type Closable, openDialog, toast } from "../ui/overlays.tsx";
import { Row } from "../ui/page.tsx";
import { List } from "../ui/parts.tsx";
import { editedRecord, type Spec } from "../ui/record.ts";
import { editSettings, Options, RecordFields } from "../ui/record-fields.tsx";
import { getMemoryFields, type Memory, type MemoryType, TYPES } from "./memories.ts";

type Target = { id: string } | { text: string };

type Preview = Output<"POST /api/forget">;

const FILES_NAMED = 10;

const FILING: Spec[] = [
  { key: "tags", label: "Tags", hint: "One a line", kind: "lines" },
  { key: "importance", label: "Importance", hint: "From 0 to 10", kind: "number", required: true },
];

export function NewMemory({ onClose }: Closable): ReactNode {
  const [type, setType] = useState<MemoryType>("fact");
  const specs = getMemoryFields(type);
  function add(texts: Record<string, string>): Promise<unknown> {
    const body = { type, ...editedRecord(specs, {}, texts) } as Body<"POST /api/memories">;
    return change("POST /api/memories", { body });
  }
  return (
    <FormDialog title="Add a memory" submit="Add" onSubmit={add} onClose={onClose}>
      <Select label="Type" value={type} onChange={(event) => setType(event.target.value as MemoryType)}>
        <Options words={TYPES} />
      </Select>
      <RecordFields key={type} specs={specs} />
    </FormDialog>
  );
}

export function correct(memory: Memory): void {
  const { id, type } = memory;
  const specs = getMemoryFields(type);
  function save(texts: Record<string, string>): Promise<unknown> {
    const fields = editedRecord(specs, memory, texts);
    // The triple restates the fact, so it is dropped when the statement is corrected.
    const triple = memory.type === "fact" &&
      fields.statement === memory.statement && {
        subject: memory.subject,
        predicate: memory.predicate,
        object: memory.object,
      };
    const body = { type, ...fields, ...triple } as Body<"PUT /api/memories/{id}">;
    return change("PUT /api/memories/{id}", { params: { id }, body });
  }
  openDialog((onClose) => (
    <FormDialog title="Correct this memory" submit="Save" onSubmit={save} onClose={onClose}>
      <RecordFields specs={specs} record={memory} />
      <p className="detail">The old words stay in its history. To erase them, forget them.</p>
    </FormDialog>
  ));
}

export function amend({ id }: Memory, body: Body<"PATCH /api/memories/{id}">): Promise<unknown> {
  return change("PATCH /api/memories/{id}", { params: { id }, body });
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
      <p>This finds every memory, message, schedule and file that holds it as whole words.</p>
      <Field label="Phrase" name="text" minLength={2} autoComplete="off" isRequired autoFocus />
    </FormDialog>
  ));
}

/** Previews what would be erased, and asks for confirmation. */
export async function forget(target: Target): Promise<void> {
  const preview = await askToForget({ ...target, preview: true });
  if (preview.erased === 0 && !preview.inside)
    throw new Error(`Nothing holds that phrase. ${aboutUnsearched(preview)}`.trim());
  openDialog((onClose) => <Forget target={target} preview={preview} onClose={onClose} />);
}

function Forget({ target, preview, onClose }: Closable & { target: Target; preview: Preview }): ReactNode {
  const { erased, items, inside } = preview;
  const [within, setWithin] = useState(false);
  async function erase(): Promise<void> {
    if (erased === 0 && !within)
      throw new Error("Nothing is chosen. Include the matches inside other words, or cancel.");
    const done = await askToForget({ ...target, ...(within && { within }) });
    // Leave the memory's page before refetching, or it would fetch the erased memory.
    flushSync(() => replaceRoute({ page: "memory" }));
    await cache.invalidateQueries();
    const kept = done.kept
      ? ` Left as they were, because they were not listed: ${done.kept.join(", ")}.`
      : "";
    toast(`Forgotten: ${counted(done.erased, "thing")}.${kept}`);
  }
  return (
    <Confirm title="Forget for good?" submit="Forget" onSubmit={erase} onClose={onClose}>
      <p>
        {erased > 0
          ? `This erases ${counted(erased, "thing")}, and cannot be undone.`
          : "Nothing holds that phrase as whole words."}
      </p>
      {erased > 0 && <Items label="What would be erased" items={items} />}
      {inside && (
        <>
          <Check
            label={`Also erase ${counted(inside.count, "thing")} with it inside other words`}
            checked={within}
            onChange={(event) => setWithin(event.target.checked)}
          />
          <Items label="Inside other words" items={inside.items} />
        </>
      )}
      {preview.unsearched && <p className="detail">{aboutUnsearched(preview)}</p>}
      <p className="detail">
        Dormouse can then no longer read it. Traces can stay on the server's disk, and in older backups.
      </p>
    </Confirm>
  );
}

function Items({ label, items }: { label: string; items: Preview["items"] }): ReactNode {
  return (
    <List label={label} items={items}>
      {({ kind, text }, index) => <Row key={index} title={text} detail={formatLabel(kind)} />}
    </List>
  );
}

function aboutUnsearched({ unsearched }: Preview): string {
  if (!unsearched) return "";
  const more = unsearched.length > FILES_NAMED ? ` and ${unsearched.length - FILES_NAMED} more` : "";
  return `These files could not be looked into: ${unsearched.slice(0, FILES_NAMED).join(", ")}${more}.`;
}

function askToForget(body: Body<"POST /api/forget">): Promise<Preview> {
  return api("POST /api/forget", { ...NO_TIME_LIMIT, body });
}
