import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/cfworker";
import { z } from "zod";
import { clipToTokens } from "../../cortex/tokens.ts";
import type { Definition } from "./definition.ts";

type Schema = Definition["inputSchema"];

const FAULT_TOKENS = 300;
const ADVICE_TOKENS = 1000;

/** Some providers refuse `$schema`, and some an object with no `properties`. */
export function shownSchema({ $schema: _, ...schema }: Schema): object {
  return { properties: {}, ...schema };
}

/** `unseen` is for a schema that the model has not been shown, and so needs with the fault. */
export function parametersOf(schema: Schema, unseen: boolean): z.ZodType<Record<string, unknown>> {
  return z.looseObject({}).superRefine((input, context) => {
    const fault = faultIn(input, schema);
    if (!fault) return;
    const advice = unseen ? `\nIts arguments are now: ${JSON.stringify(shownSchema(schema))}` : "";
    context.addIssue(clipToTokens(fault, FAULT_TOKENS) + clipToTokens(advice, ADVICE_TOKENS));
  });
}

function faultIn(input: object, schema: Schema): string | undefined {
  const draft = /draft-0([467])/.exec(String(schema.$schema))?.[1];
  try {
    if (choosesByPattern(schema)) return undefined;
    const validator = new CfWorkerJsonSchemaValidator({
      draft: draft === "4" ? "4" : draft ? "7" : "2020-12",
    });
    return validator.getValidator(JSON.parse(JSON.stringify(schema), withoutPatterns))(input).errorMessage;
  } catch {
    // A schema that cannot be evaluated, as with a reference to another document, is left to its server.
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

/** A stranger's regular expression can run for hours in an isolate that many users share. The server checks these. */
function withoutPatterns(key: string, value: unknown): unknown {
  if ((key === "pattern" || key === "format") && typeof value === "string") return undefined;
  if (typeof value !== "object" || value === null || !("patternProperties" in value)) return value;
  return { ...value, patternProperties: undefined, additionalProperties: true };
}
