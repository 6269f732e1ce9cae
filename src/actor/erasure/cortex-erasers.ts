import { eraseHistory, eraseMemory } from "../../cortex/erase/erase.ts";
import { memorySource, messageSource } from "../../cortex/erase/erase-set.ts";
import { findStoredMemory } from "../../cortex/journal/projection.ts";
import { eraseMessage, readMessage } from "../../cortex/messages/messages.ts";
import type { Eraser } from "../interfaces/eraser.ts";

export const memoryEraser: Eraser = {
  sources: [memorySource],
  *find({ db }, { memories, histories }) {
    for (const id of memories) {
      const memory = findStoredMemory(db, id);
      const untrusted = memory?.version.untrusted === true;
      const item = { kind: "memory", id, text: memory?.text ?? "", untrusted };
      yield { item, erase: () => eraseMemory(db, id) };
    }
    for (const id of histories) {
      const text = `Earlier versions of: ${findStoredMemory(db, id)?.text}`;
      yield { item: { kind: "history", id, text }, erase: () => eraseHistory(db, id) };
    }
  },
};

export const messageEraser: Eraser = {
  sources: [messageSource],
  find: ({ db }, eraseSet) =>
    eraseSet.messages
      .values()
      .map((seq) => readMessage(db, seq))
      .filter(({ text }) => text !== "")
      .map(({ seq, id, run, text, untrusted }) => ({
        item: { kind: "message", id, run, untrusted, text },
        erase: () => eraseMessage(db, seq),
      })),
};
