import markdownIt from "markdown-it";
import { canCopy } from "./copy.ts";

export type Colouring = { highlight?: ((code: string, language: string) => string | undefined) | undefined };

const markdown = markdownIt({ html: false, linkify: true, breaks: true });
const { rules } = markdown.renderer;
const { escapeHtml } = markdown.utils;

const OPENS_SAFELY = 'target="_blank" rel="noopener noreferrer"';
const COPY = canCopy ? '<button type="button" aria-label="Copy code"></button>' : "";

// A relative link would let a reply point into the app itself.
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

rules.link_open = (tokens, index) =>
  `<a href="${escapeHtml(String(tokens[index]?.attrGet("href")))}" ${OPENS_SAFELY}>`;

// Loading an image would send its address, and whatever a misled model put in it, to a stranger.
rules.image = (tokens, index) => {
  const source = escapeHtml(String(tokens[index]?.attrGet("src")));
  const label = `Image: ${escapeHtml(tokens[index]?.content ?? "") || source}`;
  const inLink =
    tokens.slice(0, index).findLast(({ type }) => type.startsWith("link_"))?.type === "link_open";
  return inLink ? label : `<a href="${source}" ${OPENS_SAFELY}>${label}</a>`;
};

// What scrolls needs a tab stop, or a keyboard cannot reach its far side.
rules.fence = rules.code_block = (tokens, index, _options, colouring) => {
  const { content = "", info = "" } = tokens[index] ?? {};
  const [language = ""] = info.trim().split(/\s/);
  const code = (colouring as Colouring).highlight?.(content, language) ?? escapeHtml(content);
  const block = `<pre tabindex="0"><code>${code}</code></pre>`;
  return `<div class="code" data-language="${escapeHtml(language.slice(0, 20))}">${COPY}${block}</div>`;
};
rules.table_open = () => '<div class="table" tabindex="0"><table>';
rules.table_close = () => "</table></div>";

// The content security policy forbids the style attribute that would align a column.
rules.th_open = rules.td_open = (tokens, index) => {
  const align = String(tokens[index]?.attrGet("style") ?? "").replace("text-align:", "");
  return `<${tokens[index]?.tag} class="${align}">`;
};

/** HTML that is safe to show, whoever wrote the text. */
export function renderMarkdown(text: string, colouring: Colouring = {}): string {
  return markdown.render(text, colouring);
}

/** The text without Markdown syntax, for screen readers. */
export function plainText(text: string): string {
  return new DOMParser().parseFromString(renderMarkdown(text), "text/html").body.textContent.trim();
}
