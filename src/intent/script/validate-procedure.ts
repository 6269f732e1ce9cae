import { type Diagnostics, findIntendedWord, quoteSource, type Rule } from "./diagnostics.ts";
import { checkConfidence, checkMemoryType, checkVerb, Fields } from "./fields.ts";
import {
  type Block,
  type Clarify,
  type Comparison,
  type Condition,
  type Gap,
  type PromptStatement,
  type Resolve,
  SEVERITIES,
  type SkillSlot,
  STEP_KINDS,
  type Statement,
} from "./skill.ts";
import { isNumeric } from "./slot-values.ts";
import { PLACEHOLDER, PLACEHOLDERS, slotIn } from "./template.ts";
import { getNodeName, type Node, type Word } from "./tree.ts";
import { checkScalar } from "./validate-slots.ts";

export interface Declared {
  inputs: Map<string, SkillSlot>;
  outputs: Map<string, SkillSlot>;
  modes: Set<string>;
  faults: Diagnostics;
}

/** Other names for the argument that says what to look for. */
const SOUGHT = ["near", "query", "text", "name", "ref", "id", "uri"];

export function validateProcedure(parent: Node, declared: Declared): Statement[] {
  return parent.children.map((node) => {
    if (node.kind === "on") return validateBlock(node, declared);
    if (node.kind === "prompt") return validatePrompt(node, declared);
    if (node.kind === "resolve") return validateResolve(node, declared);
    return node.kind === "unknown" ? validateGap(node, declared) : validateClarify(node, declared);
  });
}

function validateBlock(node: Node, declared: Declared): Block {
  const { faults, modes } = declared;
  const fields = new Fields(node, ["kind", "output_cardinality", "max_confidence", "fail"], faults);
  const [cap, fail] = [fields.word("max_confidence"), fields.word("fail")];
  const fix = "Declare it under §FAILURE_MODES.";
  if (fail && !modes.has(fail.text))
    faults.add(fail, "value", `There is no failure mode ${quoteSource(fail.text)}.`, fix);
  return {
    do: "on",
    condition: validateCondition(node, declared),
    kind: fields.oneOf("kind", STEP_KINDS, "V11"),
    outputs: fields.count("output_cardinality", "V12"),
    maxConfidence: cap && checkConfidence(cap, faults),
    fail: fail?.text,
    body: validateProcedure(node, declared),
  };
}

function validateCondition(node: Node, declared: Declared): Condition {
  const { faults } = declared;
  const [subject, comparison, value] = node.head;
  if (!subject || !comparison || !value)
    return { test: getNodeName(node) === "unknown" ? "unknown" : "otherwise" };
  const compared = { is: comparison.text as Comparison, value: value.text };
  const requireEquality = (): void => {
    if (compared.is === "=" || compared.is === "!=") return;
    const message = `${quoteSource(subject.text)} is not a number or a time, so it has no order.`;
    faults.add(comparison, "value", message, "Write = or !=.");
  };
  if (subject.text === "confidence") {
    checkConfidence(value, faults);
    return { test: "confidence", ...compared };
  }
  if (subject.text === "verb") {
    requireEquality();
    checkVerb(value, faults);
    return { test: "verb", ...compared };
  }
  const name = subject.text.slice("slot.".length);
  const type = validateInput({ ...subject, text: name }, "value", declared)?.type;
  if (type) checkScalar(value, type, faults);
  if (type && !isNumeric(type) && !/^(iso8601|\p{Lu})/u.test(type.name)) requireEquality();
  return { test: "slot", slot: name, ...compared };
}

function validatePrompt(node: Node, declared: Declared): PromptStatement {
  const { faults } = declared;
  const fields = new Fields(node, ["system", "user"], faults);
  const part = (key: string, example: string): string => {
    if (!fields.has(key))
      faults.add(node, "V7", `This prompt has no ${key}.`, `Add a line such as ${key}="${example}".`);
    return validateTemplate(fields.word(key), declared) ?? "";
  };
  return { do: "prompt", system: part("system", "What to do"), user: part("user", "{prose}") };
}

function validateResolve(node: Node, declared: Declared): Resolve {
  const { faults } = declared;
  const fields = new Fields(node, ["type", "limit", "tag", "tags", "verb", ...SOUGHT], faults);
  const [sought, second] = SOUGHT.flatMap((key) => fields.words(key));
  if (second) faults.add(second, "value", "This says twice what to look for.", "Keep near= alone.");
  const [type, verb] = [fields.word("type"), fields.word("verb")];
  validateInput(node.head[0], "V5", declared);
  return {
    do: "resolve",
    slot: getNodeName(node),
    through: node.head[1]?.text as Resolve["through"],
    type: type && checkMemoryType(type, faults),
    tags: [...fields.words("tag"), ...fields.words("tags")].map(({ text }) => text.toLowerCase()),
    verb: verb?.text.startsWith("{") ? validateTemplate(verb, declared) : verb && checkVerb(verb, faults),
    near: validateTemplate(sought, declared),
    limit: fields.count("limit"),
  };
}

function validateGap(node: Node, declared: Declared): Gap {
  const fields = new Fields(node, ["severity", "reason"], declared.faults);
  validateInput(node.head[0], "V6", declared);
  return {
    do: "unknown",
    slot: getNodeName(node),
    severity: fields.oneOf("severity", SEVERITIES) ?? "blocking",
    reason: validateTemplate(fields.word("reason"), declared),
  };
}

function validateClarify(node: Node, declared: Declared): Clarify {
  const fields = new Fields(node, ["prompt", "required", "options"], declared.faults);
  const slot = validateInput(node.head[0], "V6", declared);
  const options = fields.words("options");
  if (slot) for (const option of options) checkScalar(option, slot.type, declared.faults);
  return {
    do: "clarify",
    slot: getNodeName(node),
    prompt: validateTemplate(fields.word("prompt"), declared),
    required: fields.flag("required") ?? slot?.required ?? false,
    options: options.map(({ text }) => text),
  };
}

function validateInput(
  name: Word | undefined,
  rule: Rule,
  { inputs, faults }: Declared,
): SkillSlot | undefined {
  if (!name) return undefined;
  const slot = inputs.get(name.text);
  if (slot) return slot;
  const meant = findIntendedWord(name.text, [...inputs.keys()]);
  const fix = meant ? `Write slot.${meant}.` : "Declare it under §INPUTS, as slot name: Type.";
  return faults.add(name, rule, `There is no input ${quoteSource(name.text)}.`, fix);
}

function validateTemplate(word: Word | undefined, declared: Declared): string | undefined {
  if (!word) return undefined;
  for (const [, name = ""] of word.text.matchAll(PLACEHOLDER)) {
    const slot = slotIn(name);
    if (slot && !declared.outputs.has(slot.name))
      validateInput({ ...word, text: slot.name }, "value", declared);
    if (slot || PLACEHOLDERS.some((known) => known === name)) continue;
    // A short word is near to many, and is more likely meant as it stands: {price} is not {prose}.
    const meant = PLACEHOLDERS.find(
      (known) => known === findIntendedWord(name, [known]) && (known.length > 5 || isAnagram(name, known)),
    );
    if (meant) declared.faults.add(word, "value", `There is no placeholder {${name}}.`, `Write {${meant}}.`);
  }
  return word.text;
}

function isAnagram(a: string, b: string): boolean {
  return [...a].sort().join("") === [...b].sort().join("");
}
