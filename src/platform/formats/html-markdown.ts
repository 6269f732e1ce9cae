import { htmlToMarkdown, type Plugin } from "@mdream/js/core";

const MAX_HTML_LENGTH = 5_000_000;
const MAX_CHARACTERS = 3_000_000;
const INDENTING = ["blockquote", "li"];
/** How many characters an element, and a level of indent, count towards the limit. */
const CHARACTERS = { element: 20, indent: 4 };

/** A page as Markdown for a model to read, with whole addresses in its links and its images as their descriptions. */
export function toMarkdown(html: string, baseUrl?: string): string {
  if (html.length > MAX_HTML_LENGTH)
    throw new Error(`The page is over the limit of ${MAX_HTML_LENGTH} characters.`);
  return htmlToMarkdown(html, { plugins: [forReading(baseUrl)] });
}

/** It counts as it goes, because indents and whole addresses can make a small page swell past the isolate's memory. */
function forReading(pageUrl: string | undefined): Plugin {
  let base: string | undefined;
  let size = 0;
  let indents = 0;
  const count = (text = "", more = 0): void => {
    size += text.length + more + indents * CHARACTERS.indent * text.split("\n", MAX_CHARACTERS).length;
    if (size > MAX_CHARACTERS) throw new Error(`The page comes to over ${MAX_CHARACTERS} characters.`);
  };
  return {
    processAttributes({ name, attributes }) {
      if (attributes.href === undefined) return;
      if (name === "base") base ??= URL.parse(attributes.href, pageUrl)?.href;
      const url = attributes.href.startsWith("#")
        ? ""
        : (URL.parse(attributes.href, base ?? pageUrl)?.href ?? "");
      if (/^(https?|mailto):/.test(url)) attributes.href = url;
      else delete attributes.href;
      delete attributes.title;
    },
    onNodeEnter({ name, attributes }) {
      if (INDENTING.includes(name)) indents++;
      count(attributes.href ?? attributes.alt, CHARACTERS.element);
      return name === "img" ? attributes.alt || " " : undefined;
    },
    onNodeExit({ name }) {
      if (INDENTING.includes(name)) indents--;
    },
    processTextNode({ value }) {
      count(value);
      return undefined;
    },
  };
}
