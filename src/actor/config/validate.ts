import { closestMatch } from "leven";
import { z } from "zod";
import { findClosestWord } from "../../platform/did-you-mean.ts";
import { UserError } from "../../platform/errors.ts";
import { listSecrets, secretValues } from "../account/secrets.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ConfigProblem } from "../interfaces/config-section.ts";
import { formatPath, valueAt, walkStrings } from "./diff.ts";
import type { ConfigDocument } from "./versions.ts";

type Sections = readonly { key: string; schema: z.ZodType }[];
type Issue = z.core.$ZodIssue;

export const MAX_CONFIG_BYTES = 256 * 1024;
const MAX_PROBLEMS = 10;
/** A shorter secret could be an ordinary word. */
export const MIN_SECRET_MATCH_LENGTH = 12;

const KINDS: Record<string, string> = {
  object: "a map of keys",
  record: "a map of names",
  array: "a list",
  string: "a text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
};

const BARE: Record<string, RegExp> = { number: /^-?[\d.]+$/, boolean: /^(true|false)$/i };

export function buildConfigSchema(sections: Sections): z.ZodType<ConfigDocument> {
  return z.strictObject({
    $schema: z.string().optional().describe("For editors. It is not stored"),
    ...Object.fromEntries(sections.map(({ key, schema }) => [key, schema])),
  });
}

/** The document with its defaults. Aliases and patches can make a large one from a small request. */
export function parseConfig(sections: Sections, input: unknown): ConfigDocument {
  const { data, error } = buildConfigSchema(sections).safeParse(input ?? {}, { error: formatIssue });
  const issues = error?.issues.flatMap(innermost) ?? [];
  const respelt = withChoicesRespelt(input, issues);
  if (respelt) return parseConfig(sections, respelt);
  throwIfProblems(issues.flatMap(describe));
  const { $schema: _, ...document } = data ?? {};
  if (new Blob([JSON.stringify(document)]).size > MAX_CONFIG_BYTES) {
    throw new UserError(
      "too_large",
      `The configuration would be over ${MAX_CONFIG_BYTES / 1024} KB. Long instructions belong in a file.`,
    );
  }
  return document;
}

/** For a key that names a secret. A name that is no secret's is not repeated, since it may be the secret itself. */
export function* checkSecret(actor: Actor, path: string, name: string | undefined): Iterable<ConfigProblem> {
  if (name && !listSecrets(actor).some((secret) => secret.name === name))
    yield {
      code: "environment",
      text: `${path}: there is no secret of that name. Store the secret first, and give its name here`,
    };
}

/** The document is shown to the model and kept in old versions, so it may only name a secret. */
export function findSecretProblems(actor: Actor, document: ConfigDocument): string[] {
  const secrets = secretValues(actor).filter(({ value }) => value.length >= MIN_SECRET_MATCH_LENGTH);
  return [...walkStrings(document)].flatMap(([path, text]) =>
    secrets
      .filter(({ name, value }) => text.includes(value) && !name.includes(value))
      .map(
        ({ name }) => `${formatPath(path)}: holds the value of the secret "${name}". Give its name instead`,
      ),
  );
}

/**
 * MCP servers bring tools of their own, so an unknown name is an error only if it looks like a typo for a built-in
 * tool.
 */
export function findToolProblems({ tools }: Actor, document: ConfigDocument): string[] {
  const names = tools.map(({ name }) => name);
  return [...walkStrings(document)].flatMap(([path, typed]) => {
    if (path.at(-2) !== "tools" || names.includes(typed) || /\*|__/.test(typed)) return [];
    const meant = closestMatch(typed.normalize("NFKC").trim().toLowerCase(), names, { maxDistance: 1 });
    return meant ? [`${formatPath(path)}: there is no tool "${typed}". Did you mean "${meant}"?`] : [];
  });
}

export class InvalidConfig extends UserError {
  /** Where each problem is, such as ["agents", "cook", "model"]. */
  readonly paths: string[][];

  constructor(problems: readonly string[]) {
    const more = problems.length > MAX_PROBLEMS ? [`and ${problems.length - MAX_PROBLEMS} more`] : [];
    super("invalid", [...problems.slice(0, MAX_PROBLEMS), ...more].join("; "));
    this.paths = problems.map((problem) => problem.slice(0, problem.indexOf(":")).split(/[.[]/));
  }
}

export function throwIfProblems(problems: readonly ConfigProblem[]): void {
  if (problems.length > 0)
    throw new InvalidConfig(problems.map((each) => (typeof each === "string" ? each : each.text)));
}

/** Only here is the schema at hand, so the message of unknown keys is the list of known ones, for `describe`. */
function formatIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys" && issue.inst instanceof z.ZodObject)
    return Object.keys(issue.inst.shape)
      .filter((key) => key !== "$schema")
      .join(", ");
  if (issue.code === "invalid_value") return `must be ${issue.values.join(" or ")}`;
  if (issue.code !== "invalid_type") return undefined;
  const { input, expected } = issue;
  const kind = KINDS[expected] ?? expected;
  if (input === undefined) return "is missing";
  if (input === null) return `is empty, and must be ${kind}`;
  if (expected === "string" && typeof input !== "object") return `must be ${kind}. Put it in quotes`;
  if (expected === "array" && typeof input === "string") return `must be ${kind}, as in [one, two]`;
  const isQuoted = typeof input === "string" && BARE[expected]?.test(input);
  return `must be ${kind}${isQuoted ? ", without quotes" : ""}`;
}

function describe(issue: Issue): string[] {
  const at = (...more: string[]): string => formatPath([...issue.path, ...more]) || "The document";
  if (issue.code === "unrecognized_keys")
    return issue.keys.map(
      (key) => `${at(key)}: is not a known key. ${hintFor(key, issue.message.split(", "))}`,
    );
  if (issue.code === "invalid_key") return [`${at()}: ${issue.issues[0]?.message}`];
  return [`${at()}: ${issue.message}`];
}

/** Of a union's branches, the only one that is of the right kind says what is wrong. */
function innermost(issue: Issue): Issue[] {
  if (issue.code !== "invalid_union") return [issue];
  const [only, ...others] = issue.errors.filter((issues) => !issues.some(isWrongKind));
  if (!only || others.length > 0) return [issue];
  return only.flatMap((inner) => innermost({ ...inner, path: [...issue.path, ...inner.path] }));
}

/** A copy in which `kind: Reminder` is `reminder`. Undefined if no choice is wrong only in its letter case. */
function withChoicesRespelt(input: unknown, issues: readonly Issue[]): unknown {
  let copy: unknown;
  for (const issue of issues.filter((each) => each.code === "invalid_value")) {
    const path = issue.path.map(String);
    const typed = valueAt(input, path);
    const meant = typeof typed === "string" && issue.values.find((value) => value === typed.toLowerCase());
    if (!meant || meant === typed) continue;
    copy ??= structuredClone(input);
    Reflect.set(valueAt(copy, path.slice(0, -1)) as object, path.at(-1) ?? "", meant);
  }
  return copy;
}

function isWrongKind({ code, path }: Issue): boolean {
  return code === "invalid_type" && path.length === 0;
}

function hintFor(key: string, known: readonly string[]): string {
  const typed = key.slice(0, 100).toLowerCase();
  const meant = findClosestWord(typed, known);
  const word = meant?.close
    ? meant.word
    : known.find((each) => each.startsWith(typed) || each.endsWith(`_${typed}`));
  return word ? `Did you mean "${word}"?` : `The keys here are ${known.join(", ")}`;
}
