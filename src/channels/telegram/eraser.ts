import { eq } from "drizzle-orm";
import type { Eraser } from "../../actor/index.ts";
import { reviseGroup } from "./chats.ts";
import { groups, pending } from "./tables.ts";

export const telegramEraser: Eraser = {
  *find(actor, { touches }) {
    const { db } = actor;
    for (const { chat, title } of db.select().from(groups).all()) {
      if (touches(title)) yield { erase: () => reviseGroup(actor, chat, { title: "" }) };
    }
    for (const { key, asking } of db.select().from(pending).all()) {
      const { id, text, quoted, file, speaker } = asking;
      if (![text, quoted?.text, quoted?.from, file?.name, speaker].some((words) => words && touches(words)))
        continue;
      yield {
        item: { kind: "message", id, text },
        erase: () => db.delete(pending).where(eq(pending.key, key)).run(),
      };
    }
  },
};
