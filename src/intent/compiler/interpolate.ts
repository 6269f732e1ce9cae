import { UserError } from "../../platform/index.ts";
import type { SlotValue } from "../script/skill.ts";
import { PLACEHOLDER, slotIn } from "../script/template.ts";
import type { ScriptState } from "./interpreter.ts";
import type { Slots } from "./slots.ts";

/** A small skill can name a long text thousands of times. */
const MAX_CHARACTERS = 400_000;

/** Fills templates in one pass, so a placeholder inside a user's words stays as it is. */
export function interpolator(situation: ScriptState): (template: string) => string {
  let room = MAX_CHARACTERS;
  return (template) =>
    template.replace(PLACEHOLDER, (whole, name: string) => {
      const text = textFor(name, situation) ?? whole;
      room -= text.length;
      if (room >= 0) return text;
      throw new UserError(
        "too_large",
        `The skill's placeholders come to over ${MAX_CHARACTERS.toLocaleString("en")} characters. Use fewer of them.`,
      );
    });
}

function textFor(name: string, { prose, verb, bundle, slots }: ScriptState): string | undefined {
  switch (name) {
    case "prose":
      return prose;
    case "verb":
      return verb;
    case "cortex.bundle":
      return bundle;
    case "slots":
      return Object.keys(slots.values)
        .map((slot) => `${slot}: ${withMemories(slots, slot)}`)
        .join("\n");
    case "unknowns":
      return slots.unknowns
        .map(({ slot, severity, reason }) => `${slot} (${severity}): ${reason}`)
        .join("\n");
  }
  const slot = slotIn(name);
  return slot && (slot.prose ? formatSlotValue(slots.said(slot.name)) : withMemories(slots, slot.name));
}

function withMemories(slots: Slots, name: string): string {
  const beside = slots.said(name) === undefined ? undefined : slots.bound.get(name);
  const remembered = beside ? ` (remembered: ${beside.map(({ text }) => text).join("; ")})` : "";
  return formatSlotValue(slots.get(name)) + remembered;
}

function formatSlotValue(value: SlotValue | undefined = ""): string {
  return [value].flat().join(", ");
}
