import { chooseFrom, type Diagnostics, quoteSource, RENAME_ONE } from "./diagnostics.ts";
import { Fields } from "./fields.ts";
import type { Scalar, SkillSlot, SlotType, SlotValue } from "./skill.ts";
import {
  describeExcess,
  getTypeExample,
  itemsIn,
  numberIn,
  scalarIn,
  TYPE_NAMES,
  typeIn,
} from "./slot-values.ts";
import type { Node, Word } from "./tree.ts";

/** Stands in for a type that could not be read, so that uses of its slot are not reported too. */
const ANY: SlotType = { name: "Unread", members: [], list: false };

export function validateSlots(section: Node, faults: Diagnostics): Map<string, SkillSlot> {
  const slots = new Map<string, SkillSlot>();
  for (const node of section.children) {
    const [name, type] = node.head;
    if (!name) continue;
    const slot = validateSlot(node, name.text, type && !node.broken ? checkType(type, faults) : ANY, faults);
    if (slots.has(name.text))
      faults.add(name, "V4", `This section has a slot ${quoteSource(name.text)} already.`, RENAME_ONE);
    else slots.set(name.text, slot);
  }
  return slots;
}

export function checkScalar(word: Word, type: SlotType, faults: Diagnostics): Scalar | undefined {
  const { text } = word;
  const value = scalarIn(text, type);
  if (value !== undefined) return value;
  return type.name === "enum"
    ? faults.reject(word, "V3", "a member of the slot's enum", chooseFrom(text, type.members))
    : faults.reject(word, "value", `of the slot's type, ${type.name}`, `Write ${getTypeExample(type)}.`);
}

function checkType(word: Word, faults: Diagnostics): SlotType {
  const type = typeIn(word.text);
  if (type.name === "enum" || TYPE_NAMES.includes(type.name) || /^\p{Lu}/u.test(type.name)) return type;
  const fix = `${chooseFrom(type.name, [...TYPE_NAMES, "enum<a|b>"])} A type of your own starts with a capital.`;
  faults.add(word, "value", `There is no type ${quoteSource(type.name)}.`, fix);
  return ANY;
}

function validateSlot(node: Node, name: string, type: SlotType, faults: Diagnostics): SkillSlot {
  const fields = new Fields(node, ["required", "default", "hint", "max"], faults);
  const max = checkMax(fields.word("max"), faults);
  const written = fields.word("default");
  const value = written && validateDefault(written, type, faults);
  const excess = value !== undefined && describeExcess(value, { max });
  if (written && excess) faults.add(written, "value", `The default ${excess}.`, "Lower it, or raise max.");
  return {
    name,
    type,
    required: fields.flag("required") ?? false,
    default: value,
    hint: fields.text("hint"),
    max,
  };
}

function checkMax(word: Word | undefined, faults: Diagnostics): number | undefined {
  if (!word) return undefined;
  return (
    numberIn(word.text) ??
    faults.add(word, "value", `max cannot be ${quoteSource(word.text)}.`, "Write a number, such as max=10.")
  );
}

function validateDefault(word: Word, type: SlotType, faults: Diagnostics): SlotValue | undefined {
  if (!type.list) return checkScalar(word, type, faults);
  return itemsIn(word.text).flatMap((text) => checkScalar({ ...word, text }, type, faults) ?? []);
}
