import { type ReactNode, useState } from "react";
import { FormDialog } from "./dialog.tsx";
import { Check, Field, Select } from "./field.tsx";
import { formatLabel } from "./format.ts";
import { openDialog } from "./overlays.tsx";
import { computeEdits, type Fields, type Spec, toControlText } from "./record.ts";

interface ControlProps {
  spec: Spec;
  text: string | undefined;
}

export function RecordFields({ specs, record = {} }: { specs: readonly Spec[]; record?: Fields }): ReactNode {
  const control = (spec: Spec): ReactNode => (
    <Control key={spec.key} spec={spec} text={toControlText(spec, record[spec.key])} />
  );
  const rare = specs.filter((spec) => spec.rare);
  return (
    <>
      {specs.filter((spec) => !spec.rare).map(control)}
      {rare.length > 0 && (
        <details className="folded">
          <summary>More options</summary>
          <div className="stack">{rare.map(control)}</div>
        </details>
      )}
    </>
  );
}

/** Opens a form, and passes the edited fields to `save`. */
export function editSettings(
  title: string,
  specs: Spec[],
  record: Fields,
  save: (edits: Fields) => Promise<unknown>,
): void {
  openDialog((onClose) => (
    <FormDialog
      title={title}
      submit="Save"
      onSubmit={async (texts) => save(computeEdits(specs, record, texts))}
      onClose={onClose}
    >
      <RecordFields specs={specs} record={record} />
    </FormDialog>
  ));
}

export function Options({ words }: { words: readonly string[] }): ReactNode {
  return words.map((word) => (
    <option key={word} value={word}>
      {formatLabel(word)}
    </option>
  ));
}

function Control({ spec, text }: ControlProps): ReactNode {
  const { key, label, hint, kind, options, placeholder, required } = spec;
  if (kind === "flag") return <Check label={label} name={key} defaultChecked={text !== undefined} />;
  if (kind === "some") return <Some spec={spec} text={text} />;
  if (kind === "picks") return <Picks spec={spec} text={text} />;
  const common = { label, hint, name: key, defaultValue: text };
  if (options)
    return (
      <Select {...common}>
        {placeholder && <option value="">{placeholder}</option>}
        {Array.from(new Set(text ? [...options, text] : options), (option) => (
          <option key={option}>{option}</option>
        ))}
      </Select>
    );
  return (
    <Field
      {...common}
      autoComplete="off"
      placeholder={placeholder}
      isRequired={required}
      inputMode={kind === "number" ? "decimal" : undefined}
      rows={kind === "prose" || kind === "lines" ? 3 : undefined}
    />
  );
}

function Some({ spec: { key, label, hint }, text }: ControlProps): ReactNode {
  const [all, setAll] = useState(text === undefined);
  return (
    <div>
      <Check label={`All ${label.toLowerCase()}`} checked={all} onChange={() => setAll(!all)} />
      {!all && <Field label={label} hint={hint} name={key} defaultValue={text} placeholder="None" />}
    </div>
  );
}

/** Checkboxes whose value lists the options in the order in which they were ticked. */
function Picks({ spec: { key, label, options = [], placeholder }, text }: ControlProps): ReactNode {
  const [picked, setPicked] = useState(text ? text.split(", ") : []);
  const toggle = (option: string): void =>
    setPicked(picked.includes(option) ? picked.filter((one) => one !== option) : [...picked, option]);
  return (
    <fieldset className="picks">
      <legend>{label}</legend>
      <input type="hidden" name={key} value={picked.join(", ")} />
      {options.length === 0 && <p className="detail">{placeholder}</p>}
      {options.map((option) => (
        <Check
          key={option}
          label={option}
          checked={picked.includes(option)}
          onChange={() => toggle(option)}
        />
      ))}
    </fieldset>
  );
}
