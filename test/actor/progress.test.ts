import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitText } from "../../src/actor/outbox/split-text.ts";
import { buildProgress, eventsAfter } from "../../src/actor/runs/progress.ts";
import { joinParagraphs } from "../../src/platform/markdown.ts";
import { shownText } from "../support/client.ts";

const texts = fc.string({ unit: "grapheme" });

test("wherever a reader drops off, and whatever was lost since, it ends with the right text and each activity once", async () => {
  const stepsOf = (words) =>
    words.flatMap((text, n) => [
      { role: "assistant", text, calls: [{ id: `${n}`, name: "tool", arguments: "{}" }] },
      { role: "tool", call: `${n}`, text: "", outcome: "ok" },
    ]);
  const property = fc.property(
    fc.array(texts),
    fc.nat(),
    fc.nat(),
    fc.option(texts),
    (words, cut, read, lost) => {
      const steps = stepsOf(words);
      const early = buildProgress(1, steps.slice(0, cut % (steps.length + 1)));
      const sent = eventsAfter(undefined, { ...early, text: joinParagraphs(early.text, lost ?? "") });
      const seen = sent.slice(0, read % (sent.length + 1));
      const final = buildProgress(lost === null ? 1 : 2, steps);
      const all = [...seen, ...eventsAfter(seen.at(-1)?.id, final)];

      expect(shownText(all)).toBe(final.text);
      const kept = all.slice(all.findLastIndex(({ event }) => event === "reset") + 1);
      expect(kept.filter(({ event }) => event !== "delta")).toHaveLength(steps.length);
      if (lost === null) expect(kept).toEqual(all);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a text sent in parts loses nothing, and no part is too long or halves a character", async () => {
  const property = fc.property(fc.array(texts), fc.integer({ min: 2, max: 40 }), (words, limit) => {
    const text = words.join(" ");
    const parts = splitText(text, limit);
    expect(parts.join("")).toBe(text);
    expect(parts.filter((part) => part.length > limit || !part.isWellFormed())).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
