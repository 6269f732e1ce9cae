import { renderMemory } from "../../../cortex/memory/forms.ts";
import { findMemories } from "../../../cortex/recall/find.ts";
import { OWNER_VIEW } from "../../../cortex/scope.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import type { Command } from "../../interfaces/command.ts";

const SHOWN = 20;

export const memoryCommand: Command = {
  name: "memory",
  quotesStored: true,
  usage: "[words]",
  summary: "Show the latest memories, or those with some words",
  access: "private",
  run({ actor }, words) {
    const found = findMemories(actor.db, OWNER_VIEW, { text: words.slice(0, 2000) })
      .take(SHOWN + 1)
      .toArray();
    if (found.length === 0) return words ? "No memory has those words." : "I remember nothing yet.";
    const lines = found.slice(0, SHOWN).map(({ id, version, head }) => {
      const text = inlineCode(renderMemory(version, "medium"));
      return `${id}${head.pinned ? " (pinned)" : ""}: ${text}`;
    });
    const more = found.length > SHOWN ? "There are more. Add words to find them. " : "";
    return `${bulletList(lines)}\n\n${more}To erase one, send /forget and its id.`;
  },
};
