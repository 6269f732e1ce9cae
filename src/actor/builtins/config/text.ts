import type { Alias, Document, Scalar, YAMLError } from "yaml";
import { UserError } from "../../../platform/errors.ts";
import { readYaml } from "../../../platform/formats/yaml.ts";
import { type ConfigChange, formatPath } from "../../config/diff.ts";

/** YAML may be UTF-16, which is what Windows PowerShell writes, and then starts with one of these bytes. */
const ENCODINGS: Record<number, string> = { 255: "utf-16le", 254: "utf-16be" };

/** As a document arrives from a chat, or from a model's answer. */
export const FENCED = /^\s*```[a-z]*[ \t]*\r?\n(.*)```\s*$/is;
/** In a document copied from a web page these are no-break spaces, which YAML takes for letters. */
const LAYOUT = /^[ \u00a0]*(-[ \u00a0]+)?([\w-]+:[ \u00a0]+)?/gm;
/** A value that starts as a Matrix id, a cron or a template does, or that holds a colon. */
const NEEDS_QUOTES = /(:|-) \[?([!@*`%]|\{\{|\{args)|: [^"'{[].*: /;

export function decodeConfigText(bytes: Uint8Array): string {
  try {
    return new TextDecoder(ENCODINGS[bytes[0] ?? 0], { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    throw new UserError("invalid", "The document cannot be read: it is not Unicode. Save it as UTF-8.");
  }
}

/** JSON is YAML. An empty text is refused, since taking it would wipe the configuration. */
export async function parseYaml(source: string): Promise<unknown> {
  const yaml = await import("yaml");
  const text = (FENCED.exec(source)?.[1] ?? source)
    .replace(/\r\n?/g, "\n")
    .replace(LAYOUT, (layout) => layout.replaceAll("\u00a0", " "));
  const check = (document: Document): void => {
    // YAML drops a word that starts with !, as a Matrix room's id does, with only a warning.
    const fault = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (fault) throw new Error(explain(fault, text));
    const anchors = new Set<string | undefined>();
    yaml.visit(document, (_key, node) => {
      if (yaml.isScalar(node)) refuseIfCut(node, text);
      if (yaml.isAlias(node)) refuseIfUnknown(node, anchors, text);
      else if (yaml.isNode(node)) anchors.add(node.anchor);
    });
  };
  try {
    const value = await readYaml(text, { merge: true, check });
    if (value === null) throw new Error("it is empty. Send {} to go back to the defaults");
    return value;
  } catch (error) {
    throw new UserError("invalid", `The document cannot be read: ${(error as Error).message}.`);
  }
}

function explain({ code, message, linePos }: YAMLError, text: string): string {
  if (code === "MULTIPLE_DOCS")
    return `a second document begins in line ${linePos?.[0].line}. Take out the ---`;
  if (code === "RESOURCE_EXHAUSTION") return "it is nested too deeply";
  const line = text.split("\n")[(linePos?.[0].line ?? 0) - 1] ?? "";
  const advice = NEEDS_QUOTES.test(line.slice(0, 300)) ? ". Put the value in quotes" : "";
  return `${message.split("\n")[0]?.replace(/:$/, "")}${advice}`;
}

/** In `role: Post it in #general`, YAML takes the last word for a comment. */
function refuseIfCut({ type, source = "", range }: Scalar, text: string): void {
  const end = range?.[1] ?? 0;
  const isCut = type === "PLAIN" && /^ #\w/.test(text.slice(end, end + 3));
  if (!isCut || !/\s\p{L}+$/u.test(source.slice(-100))) return;
  throw new Error(
    `the # in line ${lineAt(text, end)} would cut a sentence short. Put the text in quotes, or a space after the # of a comment`,
  );
}

/** A pattern of guests such as `*:example.org` is an alias to YAML, and the library's fault for it names no line. */
function refuseIfUnknown({ source, range }: Alias, anchors: Set<string | undefined>, text: string): void {
  if (anchors.has(source)) return;
  throw new Error(
    `the * in line ${lineAt(text, range?.[0] ?? 0)} refers to no anchor before it. Put the value in quotes`,
  );
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

export async function toYaml(value: unknown): Promise<string> {
  const { stringify } = await import("yaml");
  return stringify(value, { aliasDuplicateObjects: false, lineWidth: 0 });
}

/** Values are shown whole and as JSON, so that none can pass for another line. */
export function showChanges(changes: readonly ConfigChange[]): string {
  const line = (sign: string, { path }: ConfigChange, value: unknown): string[] =>
    value === undefined ? [] : [`${sign} ${formatPath(path)}: ${JSON.stringify(value)}`];
  const lines = changes.flatMap((each) => [...line("-", each, each.before), ...line("+", each, each.after)]);
  return asCode(lines.join("\n"));
}

/** Indented, it is literal in Markdown whatever it holds, and reads well as plain text too. */
export function asCode(text: string): string {
  return text.trimEnd().replace(/^/gm, "    ");
}
