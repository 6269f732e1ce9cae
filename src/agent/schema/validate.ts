import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/cfworker";
import type { Schema } from "./walk.ts";

/** What is wrong with a value by a JSON Schema from outside, if anything. Patterns and formats are not checked. */
export function findSchemaProblem(input: unknown, schema: Schema): string | undefined {
  const draft = /draft-0([467])/.exec(String(schema.$schema))?.[1];
  try {
    if (choosesByPattern(schema)) return undefined;
    const validator = new CfWorkerJsonSchemaValidator({
      draft: draft === "4" ? "4" : draft ? "7" : "2020-12",
    });
    return validator.getValidator(JSON.parse(JSON.stringify(schema), withoutPatterns))(input).errorMessage;
  } catch {
    // A schema that cannot be evaluated, as with a reference to another document, lets any value pass.
    return undefined;
  }
}

/** Under these keywords a match can count against a value, so without its patterns the schema would refuse good ones. */
function choosesByPattern(schema: Schema): boolean {
  let chooses = false;
  JSON.stringify(schema, (key, value: unknown) => {
    if (!["oneOf", "not", "if"].includes(key)) return value;
    chooses ||= /"(pattern|patternProperties|format)":/.test(JSON.stringify(value));
    return undefined;
  });
  return chooses;
}

/** A stranger's regular expression can run for hours in an isolate that many users share. */
function withoutPatterns(key: string, value: unknown): unknown {
  if ((key === "pattern" || key === "format") && typeof value === "string") return undefined;
  if (typeof value !== "object" || value === null || !("patternProperties" in value)) return value;
  return { ...value, patternProperties: undefined, additionalProperties: true };
}
