// Converts between a record and the text values of a form that edits it.

export interface Spec {
  key: string;
  label: string;
  hint?: string;
  /**
   * `prose` is a text of several lines. `words` and `lines` are lists, and `some` is a list of words whose absence
   * means all. `picks` is a list out of `options`. By default it is one line, or one of `options`.
   */
  kind?: "prose" | "number" | "flag" | "words" | "lines" | "some" | "picks";
  options?: readonly string[];
  /** What it means to leave it empty. */
  placeholder?: string;
  required?: boolean;
  /** Folded away under "More options". */
  rare?: boolean;
}

export type Fields = Record<string, unknown>;

/** A value as its control's text. Undefined if the form would submit nothing for it. */
export function toControlText({ kind }: Spec, value: unknown): string | undefined {
  if (kind === "flag") return value ? "on" : undefined;
  if (value === undefined) return kind === "some" ? undefined : "";
  return Array.isArray(value) ? value.join(kind === "lines" ? "\n" : ", ") : String(value);
}

/** The edits as a merge patch, which keeps fields that the form does not show or that changed elsewhere. */
export function computeEdits(
  specs: readonly Spec[],
  before: Fields,
  texts: Partial<Record<string, string>>,
): Fields {
  const edited = specs.filter((spec) => texts[spec.key] !== toControlText(spec, before[spec.key]));
  return Object.fromEntries(edited.map((spec) => [spec.key, valueIn(spec, texts[spec.key])]));
}

/** The whole record after those edits, for a route that replaces it. */
export function editedRecord(specs: readonly Spec[], before: Fields, texts: Record<string, string>): Fields {
  const after = { ...before, ...computeEdits(specs, before, texts) };
  return Object.fromEntries(specs.map(({ key }) => [key, after[key] ?? undefined]));
}

function valueIn({ kind, label }: Spec, text: string | undefined): unknown {
  if (kind === "flag") return text !== undefined;
  if (text === undefined || (kind !== "some" && text.trim() === "")) return null;
  if (kind === "lines")
    return text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  if (kind === "words" || kind === "some" || kind === "picks") return text.split(/[\s,]+/).filter(Boolean);
  if (kind !== "number") return text.trim();
  // JSON would turn NaN into null, which removes the key.
  const number = Number(text.replace(/(?<=\d)[\s,_](?=\d{3}\b|\d{3}_)/g, ""));
  if (Number.isFinite(number)) return number;
  throw new Error(`${label}: "${text}" is not a number.`);
}
