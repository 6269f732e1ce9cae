// MindRoom's files are read with PyYAML, which knows YAML 1.1 and refuses some of what the library writes bare.

/** Unfolded, for grep. `compat` quotes what would be read as anything but text, such as "no" or a time. */
const STYLE = { lineWidth: 0, compat: "yaml-1.1" } as const;
/** PyYAML takes these for line breaks or refuses them, and the library leaves them raw even in quotes. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g;

export async function loadYamlWriter(): Promise<(value: object) => string> {
  const { Scalar, stringify } = await import("yaml");
  const quoting = (_key: unknown, value: unknown): unknown =>
    typeof value === "string" && needsQuotes(value)
      ? Object.assign(new Scalar(value), { type: Scalar.QUOTE_DOUBLE })
      : value;
  return (value) => stringify(value, quoting, STYLE).replace(UNPRINTABLE, escaped);
}

/** A text of several lines is written as a block, which keeps tabs, but not spaces that stand alone. */
function needsQuotes(text: string): boolean {
  if (text.search(UNPRINTABLE) >= 0) return true;
  return text.includes("\n") ? text.trim() === "" : text === "=" || text.includes("\t");
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}
