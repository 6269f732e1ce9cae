// The list of a turn's changes, which code puts under the answer whatever the model wrote.

import type { Choice } from "../../cortex/messages/messages.ts";
import type { Database } from "../../platform/db/database.ts";
import { joinParagraphs } from "../../platform/markdown.ts";
import { listRunChanges, saveChange } from "./changes.ts";

export const CHANGES_HEADING = "Changed after reading outside text:";
/** Matrix shows ten buttons at most. */
const MAX_BUTTONS = 10;

interface MessageBody {
  text: string;
  choices: Choice[];
}

/** Adds the changes that the user has not been shown yet to a message. Post it in the same transaction. */
export function withChanges(db: Database, run: string, { text, choices }: MessageBody): MessageBody {
  const list = listRunChanges(db, run).filter(({ state }) => state === "unlisted");
  const [first, second] = list;
  if (!first) return { text, choices };
  for (const [position, change] of list.entries())
    saveChange(db, { ...change, number: position + 1, state: "listed" });
  const lines = list.map((change, position) => `${position + 1}. ${change.text}`);
  const each = list.map(({ id }, position) => ({ label: `Undo ${position + 1}`, command: `/undo ${id}` }));
  const buttons = second
    ? [
        ...(choices.length + each.length < MAX_BUTTONS ? each : []),
        { label: "Undo all", command: `/undo ${first.id} all` },
      ]
    : [{ label: "Undo", command: `/undo ${first.id}` }];
  return { text: joinParagraphs(text, CHANGES_HEADING, lines.join("\n")), choices: [...choices, ...buttons] };
}
