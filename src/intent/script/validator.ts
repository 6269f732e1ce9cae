import { hashSkill } from "./canonical.ts";
import { type Diagnostics, quoteSource, RENAME_ONE } from "./diagnostics.ts";
import { checkMemoryType, checkVerb, Fields } from "./fields.ts";
import { FAILURE_ACTIONS, FAILURE_REASONS, type FailureMode, type Pin, type PlanSkill } from "./skill.ts";
import { getNodeName, type Node, SECTIONS, type SectionName, type Tree, type Word } from "./tree.ts";
import { validateProcedure } from "./validate-procedure.ts";
import { validateSlots } from "./validate-slots.ts";

const MAX_DESCRIPTION_LENGTH = 280;
const MAX_NAME_LENGTH = 100;
const HEADER_KEYS = [
  "id",
  "version",
  "display",
  "author",
  "description",
  "mcl.verbs",
  "determinism",
  "seed_policy",
];
const PINNED = /^matrix:\/\/([^/@]\S*)@(v?\d[\w.+-]*|sha256[:-][\da-f]+|[\da-f]{7,})$/i;
const WILDCARD = /\.x(\.|$)/i;
const NOTHING: Node = { line: 1, column: 1, kind: "section", head: [], fields: [], children: [] };

/** Checks every rule. The skill means something only if no fault was added. */
export function validate(tree: Tree, faults: Diagnostics): PlanSkill {
  const sections = validateSections(tree, faults);
  const section = (name: SectionName): Node => sections.get(name) ?? NOTHING;
  const inputs = validateSlots(section("INPUTS"), faults);
  const outputs = validateSlots(section("OUTPUTS"), faults);
  const failureModes = validateFailureModes(section("FAILURE_MODES"), faults);
  const modes = new Set(failureModes.map(({ name }) => name));
  return {
    hash: hashSkill(tree),
    ...validateHeader(section("SKILL"), faults),
    ...validateCortex(section("CORTEX"), faults),
    inputs: [...inputs.values()],
    outputs: [...outputs.values()],
    subSkills: validatePins(section("SUB_SKILLS"), "V9", "matrix://skill/research-brief@1.0.0", faults),
    tools: validatePins(section("TOOLS"), "V10", "matrix://tool/mcp/mail/send@1.0.0", faults),
    procedure: validateProcedure(section("PROCEDURE"), { inputs, outputs, modes, faults }),
    failureModes,
  };
}

function validateSections(tree: Tree, faults: Diagnostics): Map<SectionName, Node> {
  const sections = new Map<SectionName, Node>();
  for (const node of tree) {
    const name = getNodeName(node) as SectionName;
    const first = sections.get(name);
    if (first) faults.add(node, "V1", `§${name} is on line ${first.line} already.`, "Join the two.");
    else sections.set(name, node);
  }
  for (const name of SECTIONS.filter((each) => !sections.has(each))) {
    const fix =
      name === "SKILL" ? "with id= and version= under it" : "with none under it if it holds nothing";
    faults.add(NOTHING, "V1", `The section §${name} is missing.`, `Add it, ${fix}.`);
  }
  return sections;
}

function validateHeader(
  node: Node,
  faults: Diagnostics,
): Pick<PlanSkill, "id" | "version" | "display" | "author" | "description" | "verbs"> {
  const fields = new Fields(node, HEADER_KEYS, faults, true);
  const name = (key: string, example: string): string => {
    const word = fields.word(key);
    if (!fields.has(key) && node !== NOTHING)
      faults.add(node, "value", `§SKILL has no ${key}.`, `Add a line such as ${key}=${example}.`);
    if (word && (!/^\S+$/.test(word.text) || word.text.length > MAX_NAME_LENGTH)) {
      const message = `${key} must be one word of at most ${MAX_NAME_LENGTH} characters.`;
      faults.add(word, "value", message, `Write it like ${key}=${example}.`);
    }
    return word?.text ?? "";
  };
  const id = name("id", "weekly-review");
  const description = fields.word("description");
  const { length } = [...(description?.text ?? "")];
  if (description && length > MAX_DESCRIPTION_LENGTH) {
    const fix = `Cut it to ${MAX_DESCRIPTION_LENGTH}.`;
    faults.add(description, "limit", `The description has ${length} characters.`, fix);
  }
  return {
    id,
    version: name("version", "1.0.0"),
    display: fields.text("display") || id,
    author: fields.text("author") ?? "",
    description: description?.text ?? "",
    verbs: [...new Set(fields.words("mcl.verbs").map((word) => checkVerb(word, faults)))],
  };
}

function validateCortex(node: Node, faults: Diagnostics): Pick<PlanSkill, "reads" | "tags"> {
  const fields = new Fields(node, ["reads", "tags"], faults);
  const listed = (key: string): Word[] => fields.words(key).filter(({ text }) => text !== "none");
  return {
    reads: listed("reads").flatMap((word) => checkMemoryType(word, faults) ?? []),
    tags: listed("tags").map(({ text }) => text.toLowerCase()),
  };
}

function validatePins(section: Node, rule: "V9" | "V10", example: string, faults: Diagnostics): Pin[] {
  return section.children.flatMap((node) => {
    const uri = getNodeName(node);
    const optional = new Fields(node, ["required"], faults).flag("required") === false;
    const [, path, version] = PINNED.exec(uri) ?? [];
    if (path && version && !WILDCARD.test(version)) return { uri, path, version, optional };
    const wanted = uri.startsWith("matrix://") ? "pinned to one version" : "a matrix:// URI";
    faults.reject({ ...node, text: uri }, rule, wanted, `End it with @ and a version, as in ${example}.`);
    return [];
  });
}

function validateFailureModes(section: Node, faults: Diagnostics): FailureMode[] {
  const modes = new Map<string, FailureMode>();
  for (const node of section.children) {
    const name = getNodeName(node);
    const fields = new Fields(node, ["action", "reason", "suggest"], faults);
    const named = FAILURE_REASONS.find((reason) => reason === name);
    if (!fields.has("reason") && !named && !node.broken) {
      const fix = `Add reason= with one of ${FAILURE_REASONS.join(", ")}.`;
      faults.add(node, "V8", `The failure mode ${quoteSource(name)} has no reason.`, fix);
    }
    if (name && modes.has(name))
      faults.add(node, "value", `There is a failure mode ${quoteSource(name)} already.`, RENAME_ONE);
    modes.set(name, {
      name,
      action: fields.oneOf("action", FAILURE_ACTIONS) ?? "fail",
      reason: fields.oneOf("reason", FAILURE_REASONS, "V8") ?? named ?? "tool_failure",
      suggest: fields.text("suggest"),
    });
  }
  return [...modes.values()];
}
