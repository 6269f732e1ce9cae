import { type ComponentProps, type ReactNode, useId } from "react";
import {
  FieldError,
  Input,
  Label,
  Text,
  TextArea,
  TextField,
  type TextFieldProps,
} from "react-aria-components";

interface Labelled {
  label: string;
  hint?: string;
}

interface FieldProps extends TextFieldProps, Labelled {
  placeholder?: string;
  /** Makes it a box of at least this many lines. */
  rows?: number;
}

export function Field({ label, hint, placeholder, rows, ...props }: FieldProps): ReactNode {
  return (
    <TextField className="field" {...props}>
      <Label>{label}</Label>
      {hint && <Text slot="description">{hint}</Text>}
      {rows ? <TextArea rows={rows} placeholder={placeholder} /> : <Input placeholder={placeholder} />}
      <FieldError className="fault" />
    </TextField>
  );
}

/** A native select, which a phone shows as its picker. Its children are `<option>`s. */
export function Select({ label, hint, ...props }: Labelled & ComponentProps<"select">): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {hint && (
        <span id={`${id}-hint`} slot="description">
          {hint}
        </span>
      )}
      <select id={id} aria-describedby={hint && `${id}-hint`} {...props} />
    </div>
  );
}

export function Check({ label, ...props }: { label: string } & ComponentProps<"input">): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...props} /> {label}
    </label>
  );
}
