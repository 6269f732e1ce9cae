// YAML from users. The library has no bound of its own on time or memory, and some of its work is quadratic.
import type { Document, DocumentOptions, ParseOptions, SchemaOptions } from "yaml";
import { MAX_JSON_DEPTH, MAX_JSON_VALUES } from "../json-limits.ts";

/** Once its aliases are written out. */
const MAX_CHARACTERS = 1_000_000;
const LAYOUT = ["space", "newline", "comment", "scalar"];

type Reading = DocumentOptions &
  ParseOptions &
  SchemaOptions & {
    maxTokens?: number;
    /** Throws a fault in better words than the library's, or one that the library lets pass. */
    check?(document: Document): void;
  };

/** Plain data that shares no part. What it throws is one line, with the cause in words for the user. */
export async function readYaml(
  text: string,
  { maxTokens = MAX_JSON_VALUES, check, ...options }: Reading,
): Promise<unknown> {
  const { CST, Lexer, parseDocument } = await import("yaml");
  let [tokens, depth, characters] = [0, 0, 0];
  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token) ?? "";
    if (!LAYOUT.includes(type) && ++tokens > maxTokens)
      throw new Error(`it has too many keys, values and signs: the limit is ${maxTokens}`);
    if (/^flow-.*-start$/.test(type) && ++depth > MAX_JSON_DEPTH)
      throw new Error(`it is nested more than ${MAX_JSON_DEPTH} deep`);
    if (/^flow-.*-end$/.test(type)) depth--;
  }
  const count = (key: string, value: unknown): unknown => {
    characters += key.length + (typeof value === "string" ? value.length : 1);
    if (characters > MAX_CHARACTERS) throw new Error(`its aliases come to over ${MAX_CHARACTERS} characters`);
    return value;
  };
  const { stackTraceLimit } = Error;
  try {
    // Each fault in the text is an Error, and there can be one for each token.
    Error.stackTraceLimit = 0;
    const document = parseDocument(text, { ...options, logLevel: "error" });
    check?.(document);
    if (document.errors[0]) throw document.errors[0];
    // An alias can hold itself, which no later step could walk.
    return JSON.parse(JSON.stringify(document.toJS(), count));
  } catch (error) {
    throw new Error((error as Error).message.split("\n")[0]?.replace(/:$/, ""));
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
