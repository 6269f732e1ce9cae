// A message with a list, a table or a heading in it has no `text`, only a tree of blocks. Here that becomes text.
import { z } from "zod";

const MEDIA = ["photo", "video", "animation", "audio", "voice_note", "document", "map"];

/** A caption and a table's cell have this shape too. */
const Inline: z.ZodType<string> = z.lazy(() =>
  z.union([
    z.string(),
    z.array(Inline).transform((parts) => parts.join("")),
    z
      .object({ text: Inline, expression: z.string(), alternative_text: z.string(), url: z.string() })
      .partial()
      .transform(({ text, expression, alternative_text, url }) => {
        const words = text ?? expression ?? alternative_text ?? "";
        return url && url !== words ? `${words} (${url})` : words;
      }),
  ]),
);

const Blocks: z.ZodType<string> = z.lazy(() => z.array(Block).transform(joinLines));

const Item = z
  .object({
    label: z.string(),
    blocks: Blocks,
    has_checkbox: z.boolean().optional(),
    is_checked: z.boolean().optional(),
  })
  .transform(({ label, blocks, has_checkbox, is_checked }) => {
    const box = has_checkbox ? `[${is_checked ? "x" : " "}] ` : "";
    return `${label} ${box}${blocks.replaceAll("\n", "\n  ")}`;
  });

const Row = z.array(Inline).transform((cells) => cells.join(" | "));

/** It is read by its fields, so a kind that Telegram adds later keeps its words. */
const Block = z
  .object({
    type: z.string(),
    summary: Inline,
    text: Inline,
    expression: z.string(),
    blocks: Blocks,
    items: z.array(Item),
    cells: z.array(Row),
    caption: Inline,
    credit: Inline,
  })
  .partial()
  .transform(({ type = "", summary, text, expression, blocks, items = [], cells = [], caption, credit }) => {
    if (type === "pre") return joinLines(["```", text, "```"]);
    const unseen = MEDIA.includes(type) ? `[Embedded ${type} that you cannot see]` : undefined;
    return joinLines([unseen, summary, text, expression, blocks, ...items, ...cells, caption, credit]);
  });

/** Empty if it has no words, or cannot be read. */
export const RichMessage: z.ZodType<string> = z
  .object({ blocks: Blocks })
  .transform(({ blocks }) => blocks)
  .catch("");

function joinLines(parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}
