import { z } from "zod";
import { type Actor, type ModelSelection, resolveModel } from "../../actor/index.ts";
import { type AnswerFormat, extractJsonObject } from "../../agent/index.ts";
import { clipToTokens } from "../../cortex/index.ts";
import { bulletList } from "../../platform/index.ts";

export interface DecodeContext extends Pick<ModelSelection, "cause" | "budget"> {
  actor: Actor;
  /** As `resolveModel` takes it. The operator's main model if left out. */
  model?: string | undefined;
  signal: AbortSignal;
}

export interface DecodeRequest<Value> {
  name: string;
  system: string;
  user: string;
  shape: z.ZodType<Value>;
  /** What is wrong with a value of the right shape. */
  check?(value: Value): string[];
}

const TRIES = 3;
const MAX_FAULTS = 8;
const QUOTED_SHARE = 0.15;
const MAX_PATTERN_LENGTH = 150;

/** The model gave nothing usable, though it was told each time what was wrong. */
export class Undecodable extends Error {}

/** Asks for one typed value. Providers that claim to hold to a schema do not all do so, and so every answer is checked. */
export async function decodeAnswer<Value>(
  { actor, cause, budget, model: chosen, signal }: DecodeContext,
  wanted: DecodeRequest<Value>,
): Promise<{ value: Value; model: string }> {
  const { name, user } = wanted;
  const { model, windowTokens } = resolveModel(actor, { name: chosen, cause, budget });
  const format = toAnswerFormat(name, wanted.shape);
  const system = `${wanted.system}\n\nAnswer with one JSON object, the "${name}", and nothing else. Its schema:\n${JSON.stringify(format.schema)}`;
  const request = { system, tools: [], format, signal, onText() {}, onReset() {} };

  for (let tries = 1, text = user; ; tries++) {
    const answer = await model({ ...request, entries: [{ role: "user", text }] });
    const read = readAnswer(answer.reply.text, answer.cutOff, wanted);
    if ("value" in read) return { value: read.value, model: answer.model ?? "" };
    const faults = read.faults.slice(0, MAX_FAULTS);
    if (tries === TRIES)
      throw new Undecodable(`The model gave no valid ${name} in ${TRIES} tries: ${faults.join("; ")}`);
    text = [
      user,
      `You answered:\n${clipToTokens(answer.reply.text, windowTokens * QUOTED_SHARE)}`,
      `That cannot be used:\n${bulletList(faults)}`,
      "Give all of it again, corrected.",
    ].join("\n\n");
  }
}

function readAnswer<Value>(
  text: string,
  cutOff: boolean,
  { shape, check }: DecodeRequest<Value>,
): { value: Value } | { faults: string[] } {
  const json = extractJsonObject(text);
  if (json === undefined)
    return { faults: [cutOff ? "it was too long, and was cut off" : "it was not a JSON object"] };
  const { success, data, error } = shape.safeParse(json);
  if (!success)
    return {
      faults: error.issues.map(
        ({ path, message }) => `${z.core.toDotPath(path) || "the object"}: ${message}`,
      ),
    };
  const faults = check?.(data) ?? [];
  return faults.length > 0 ? { faults } : { value: data };
}

/** Asks for more than is accepted: properties that have a default are required, and no others are allowed. */
function toAnswerFormat(name: string, shape: z.ZodType): AnswerFormat {
  let strict = true;
  const { $schema: _, ...schema } = z.toJSONSchema(shape, {
    io: "input",
    override({ jsonSchema: part }) {
      if (part.oneOf || Object.keys(part).length === 0) strict = false;
      // Zod's pattern for a date has hundreds of characters, and tells a model less than an example does.
      if ((part.pattern?.length ?? 0) > MAX_PATTERN_LENGTH) delete part.pattern;
      if (part.maximum === Number.MAX_SAFE_INTEGER) delete part.maximum;
      if (part.type !== "object") return;
      const properties = Object.entries(part.properties ?? {});
      const defaulted = properties.filter(([, each]) => typeof each === "object" && "default" in each);
      part.required = [...new Set([...(part.required ?? []), ...defaulted.map(([key]) => key)])];
      part.additionalProperties ??= false;
      strict &&= part.additionalProperties === false && part.required.length === properties.length;
    },
  });
  return { name, schema, strict };
}
