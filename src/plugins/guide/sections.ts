// Cuts a guide's Markdown into sections, without what only a browser needs.
import { splitMarkdown } from "../../actor/index.ts";
import { BYTES_PER_TOKEN } from "../../cortex/index.ts";
import { GUIDES } from "./guides.ts";

export interface Section {
  title: string;
  text: string;
}

const CODE_BLOCK = /^```[\s\S]*?^```/;
const HEADING = new RegExp(`${CODE_BLOCK.source}|^#{1,2} (.+)`, "gm");
const LINK = /(!?)\[([^[\]]*)\]\((?!https?:)([^)#\s]*)(?:#([^)\s]*))?\)/g;

/** A section of over `tokens` becomes several, which are numbered. */
export function sectionsIn(markdown: string, tokens: number): Section[] {
  const text = compact(markdown);
  const headings = [...text.matchAll(HEADING)].filter(([, title]) => title);
  return headings.flatMap(({ 1: title = "", index }, n) => {
    const parts = splitMarkdown(text.slice(index, headings[n + 1]?.index).trim(), tokens * BYTES_PER_TOKEN);
    return parts.map((part, number) => ({
      title: number > 0 ? `${title} ${number + 1}` : title,
      text: part,
    }));
  });
}

/** As in a link's anchor. */
export function slug(title: string): string {
  return (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("-");
}

/** A relative link would be dead in a chat, so it becomes the name of a guide to read, or plain words. */
function compact(markdown: string): string {
  return markdown
    .replace(/^\|.*/gm, (row) => row.replace(/ {2,}/g, " ").replace(/-{4,}/g, "---"))
    .replace(/^<!--.*-->\n+/gm, "")
    .replace(LINK, (_link, image: string, words: string, path: string, anchor?: string) => {
      const name = path.replace(/^.*\/|\.md$/g, "");
      if (image) return "";
      return GUIDES.has(name) ? `${words} (guide ${name}${anchor ? `#${anchor}` : ""})` : words;
    });
}
