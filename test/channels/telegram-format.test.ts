import * as fc from "fast-check";
import { expect, test } from "vitest";
import { format } from "../../src/channels/telegram/format.ts";
import { telegram } from "../../src/channels/telegram/plugin.ts";
import { textFault } from "../support/bot-api-limits.ts";

const styled = (markdown) => {
  const { text, entities } = format(markdown);
  return [
    text,
    ...entities.map(({ type, offset, length, url, language }) =>
      [type, text.slice(offset, offset + length), url ?? language].filter(Boolean).join(":"),
    ),
  ];
};

test.for([
  [
    "😀 **bold _both_** ~~gone~~",
    ["😀 bold both gone", "bold:bold both", "italic:both", "strikethrough:gone"],
  ],
  ["**a `b` c**", ["a b c", "bold:a ", "code:b", "bold: c"]],
  ["# Title\n\n- one\n  1. inner\n- two", ["Title\n\n• one\n  1. inner\n• two", "bold:Title"]],
  ["```js\nif (a < b) **c**\n```", ["if (a < b) **c**", "pre:if (a < b) **c**:js"]],
  ["[`docs`](https://example.org/a)", ["docs", "text_link:docs:https://example.org/a"]],
  ["[you](tg://user?id=1)", ["you (tg://user?id=1)"]],
  ["> said\n> twice", ["said\ntwice", "blockquote:said\ntwice"]],
  ["> run `it`", ["│ run it", "code:it"]],
  ["| a | b |\n|---|---|\n| 1 | 2 |", ["a | b\n1 | 2", "bold:a | b"]],
  ["<b>2 * 3 & snake_case_name **open", ["<b>2 * 3 & snake_case_name **open"]],
  ["[only]: https://example.org", ["[only]: https://example.org"]],
])("%j is shown as meant", ([markdown, expected]) => expect(styled(markdown)).toEqual(expected));

test("a link keeps its address when there are more entities than Telegram takes", () => {
  expect(styled(`${"**a** ".repeat(150)}[last](https://example.org/)`).at(-1)).toBe(
    "text_link:last:https://example.org/",
  );
});

test("no text makes a part that Telegram would refuse", async () => {
  const marks = [
    "**",
    "*",
    "_",
    "~~",
    "`",
    "\n```\n",
    "\n> ",
    "\n- ",
    "\n1. ",
    "\n# ",
    "\n",
    "\n\n",
    " ",
    "|",
    "\n|-|-|\n",
    "\n---\n",
  ];
  const others = [
    "[",
    "![",
    "](https://example.org)",
    "](x:y)",
    "<https://a.b>",
    "\\",
    "😀",
    "\ud83d",
    "&#0;",
    "word",
    "    ",
  ];
  const piece = fc.oneof(
    { weight: 30, arbitrary: fc.constantFrom(...marks, ...others) },
    fc.constant("long ".repeat(300)),
  );
  const texts = fc.tuple(fc.array(piece, { maxLength: 60, size: "max" }), fc.constantFrom(1, 1, 1, 12));
  await fc.assert(
    fc.property(texts, ([pieces, times]) => {
      for (const part of telegram.channels[0].transport.split(pieces.join("").repeat(times))) {
        const { text, entities } = format(part);
        expect(textFault(text, entities)).toBeUndefined();
      }
    }),
    { seed: 9, numRuns: 600 },
  );
});
