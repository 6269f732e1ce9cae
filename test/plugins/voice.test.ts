import * as fc from "fast-check";
import { expect, test } from "vitest";
import { nextSentence, toSpeechText } from "../../src/plugins/voice/sentences.ts";

const sentencesOf = (text) => toSpeechText(text).split("\n");

test.for([
  ["One. Two! Three?", ["One.", "Two!", "Three?"]],
  [
    "Dr. Lee pays 3.50 today, e.g. Monday. J. Smith does not.",
    ["Dr. Lee pays 3.50 today, e.g. Monday.", "J. Smith does not."],
  ],
  ["# Plan\r\n\r\n1. Buy **milk**\r\n2. Run `ls`\r\n- a_b & c", ["Plan", "Buy milk", "Run ls", "a_b & c"]],
  [
    "See [the map](https://example.com/a?B=c) or https://www.example.org/x?Y=1 now.",
    ["See the map or example.org now."],
  ],
  ["Run this:\n\n```sh\nrm -r old. New\n\n```\nDone.\n~~~\nnever closed. At all", ["Run this:", "Done."]],
  ["**First part. Second part.** 2 * 3", ["First part.", "Second part. 2 * 3"]],
  ["| Day | Rain |\n| --- | --- |\n| Mon | 3 |\n\n---", ["Day, Rain", "Mon, 3"]],
  ["今天下雨。明天晴！", ["今天下雨。", "明天晴！"]],
])("%j is spoken as its words", ([text, sentences]) => {
  expect(sentencesOf(text)).toEqual(sentences);
});

test("a long reply is cut after a sentence, and an endless sentence after a word", () => {
  expect(toSpeechText("This is a sentence. ".repeat(500))).toMatch(
    /^(This is a sentence\.\n){99}This is a sentence\.$/,
  );
  expect(nextSentence("word ".repeat(500), 0, false).words).toMatch(/^(word ){79}word$/);
});

test("however a reply arrives in pieces, the same words are spoken, and none of its code", async () => {
  const piece = fc.constantFrom(
    "One. ",
    "Two ",
    "3.5 ",
    "Mr. X ",
    "\n",
    "\n\n",
    "Why? ",
    "\n```\nsecret. Code\n```\n",
  );
  const wordsIn = (text) => text.match(/\w+/g) ?? [];
  const property = fc.property(
    fc.array(piece, { maxLength: 25 }),
    fc.integer({ min: 1, max: 9 }),
    (pieces, step) => {
      const text = pieces.join("");
      let [from, heard] = [0, ""];
      for (let length = 0; length < text.length + step; length += step) {
        const next = () => nextSentence(text.slice(0, length), from, length >= text.length);
        for (let sentence = next(); sentence; sentence = next())
          [from, heard] = [sentence.end, `${heard} ${sentence.words}`];
      }
      expect(wordsIn(heard)).toEqual(wordsIn(text.replaceAll("secret. Code", "")));
    },
  );
  await fc.assert(property, { seed: 9, numRuns: 200 });
});
