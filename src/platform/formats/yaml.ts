// YAML from users. The library has no bound of its own on time or memory, and some of its work is quadratic.
import type { Document, DocumentOptions, ParseOptions, SchemaOptions } from "yaml";
import { MAX_JSON_DEPTH, MAX_JSON_VALUES } from "../json-limits.ts";

/** The largest document, with its aliases expanded. */
const MAX_CHARACTERS = 1_000_000;
const LAYOUT = ["space", "newline", "comment", "scalar"];

type YamlOptions = DocumentOptions &
  ParseOptions &
  SchemaOptions & {
    maxTokens?: number;
    /** A further check. It can reword one of the library's errors, or reject what the library accepts. */
    check?(document: Document): void;
  };

/** Parses YAML into plain data, with aliases copied. An error's message is one line that can be shown to the user. */
export async function readYaml(
  text: string,
  { maxTokens = MAX_JSON_VALUES, check, ...options }: YamlOptions,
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
    // Each syntax problem creates an Error, and there can be one for each token, so stack traces are turned off.
    Error.stackTraceLimit = 0;
    const document = parseDocument(text, { ...options, logLevel: "error" });
    check?.(document);
    if (document.errors[0]) throw document.errors[0];
    // An alias can contain itself. The round trip through JSON rejects such a cycle.
    return JSON.parse(JSON.stringify(document.toJS(), count));
  } catch (error) {
    throw new Error((error as Error).message.split("\n")[0]?.replace(/:$/, ""));
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}
