import { z } from "zod";
import { findSchemaProblem } from "../../../agent/schema/validate.ts";
import { clipToTokens } from "../../../cortex/index.ts";
import type { Definition } from "./definition.ts";

type Schema = Definition["inputSchema"];

const FAULT_TOKENS = 300;
const ADVICE_TOKENS = 1000;

/** Some providers refuse `$schema`, and some an object with no `properties`. */
export function shownSchema({ $schema: _, ...schema }: Schema): object {
  return { properties: {}, ...schema };
}

/** `unseen` is for a schema that the model has not been shown, and so needs with the fault. */
export function toParameters(schema: Schema, unseen: boolean): z.ZodType<Record<string, unknown>> {
  return z.looseObject({}).superRefine((input, context) => {
    const fault = findSchemaProblem(input, schema);
    if (!fault) return;
    const advice = unseen ? `\nIts arguments are now: ${JSON.stringify(shownSchema(schema))}` : "";
    context.addIssue(clipToTokens(fault, FAULT_TOKENS) + clipToTokens(advice, ADVICE_TOKENS));
  });
}
