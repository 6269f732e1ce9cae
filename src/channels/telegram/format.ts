// Markdown becomes plain text and a list of ranges. Telegram parses no markup then, so no text can be malformed.
import type { MessageEntity } from "grammy/types";
import markdownIt, { type Token } from "markdown-it";

export interface Formatted {
  text: string;
  entities: MessageEntity[];
}

/** An entity without its range. Each is one object, which all the runs that it covers share. */
type Style =
  | { type: "bold" | "italic" | "strikethrough" | "blockquote" | "code" }
  | { type: "pre"; language?: string }
  | { type: "text_link"; url: string };

interface Run {
  text: string;
  styles: Style[];
}

interface Node {
  token: Token;
  children: Node[];
}

const MAX_TEXT_LENGTH = 4096;
/** Telegram ignores any more. */
const MAX_ENTITIES = 100;
const EMPHASIS = {
  strong_open: "bold",
  em_open: "italic",
  s_open: "strikethrough",
  heading_open: "bold",
} as const;

const parser = markdownIt();

/** A text whose formatting would not fit, or would hide all of it, goes as it was written. `spare` is room to leave. */
export function format(markdown: string, spare = 0): Formatted {
  const runs = blocks(buildTree(parser.parse(markdown.toWellFormed(), {})), "\n\n");
  const text = runs.map((run) => run.text).join("");
  const all = toEntities(runs);
  // A link that lost its entity would lose its address.
  const links = all.filter(({ type }) => type === "text_link");
  if (text.trim() === "" || text.length + spare > MAX_TEXT_LENGTH || links.length > MAX_ENTITIES)
    return unformatted(markdown);
  const kept = new Set([...new Set([...links, ...all])].slice(0, MAX_ENTITIES));
  return { text, entities: all.filter((entity) => kept.has(entity)) };
}

export function unformatted(text: string): Formatted {
  return { text: text.trim() === "" ? "…" : text.toWellFormed(), entities: [] };
}

function buildTree(tokens: Token[]): Node[] {
  const open: Node[][] = [[]];
  for (const token of tokens) {
    if (token.nesting < 0) open.pop();
    else {
      const node = { token, children: buildTree(token.children ?? []) };
      open.at(-1)?.push(node);
      if (token.nesting > 0) open.push(node.children);
    }
  }
  return open[0] ?? [];
}

function toRuns({ token, children }: Node): Run[] {
  const inner = (): Run[] => children.flatMap(toRuns);
  switch (token.type) {
    case "strong_open":
    case "em_open":
    case "s_open":
    case "heading_open":
      return emphasise(inner(), { type: EMPHASIS[token.type] });
    case "link_open":
    case "image":
      return link(inner(), String(token.attrGet("href") ?? token.attrGet("src")));
    case "code_inline":
      return [run(token.content, { type: "code" })];
    case "fence":
    case "code_block": {
      const language = /^[\w+#-]{1,30}/.exec(token.info.trim())?.[0];
      return [run(token.content.replace(/\n$/, ""), { type: "pre", language })];
    }
    case "blockquote_open":
      return quote(blocks(children, "\n\n"));
    case "bullet_list_open":
      return list(children, undefined);
    case "ordered_list_open":
      return list(children, Number(token.attrGet("start") ?? 1));
    case "table_open":
      return table(children.flatMap((section) => section.children));
    case "softbreak":
    case "hardbreak":
      return [run("\n")];
    case "hr":
      return [run("———")];
    default:
      return children.length > 0 ? inner() : [run(token.content)];
  }
}

function run(text: string, ...styles: Style[]): Run {
  return { text, styles };
}

function blocks(nodes: Node[], gap: string): Run[] {
  return joined(nodes.map(toRuns), gap);
}

function joined(groups: Run[][], gap: string): Run[] {
  return groups.flatMap((runs, position) => (position > 0 ? [run(gap), ...runs] : runs));
}

function has({ styles }: Run, ...types: Style["type"][]): boolean {
  return styles.some(({ type }) => types.includes(type));
}

/** Code can be inside nothing else. */
function emphasise(runs: Run[], style: Style): Run[] {
  return runs.map((each) =>
    has(each, "code", "pre", style.type) ? each : run(each.text, style, ...each.styles),
  );
}

/** Other schemes could name a Telegram user or run something, so they are shown and not linked. */
function link(runs: Run[], url: string): Run[] {
  const words = runs.map(({ text }) => text).join("");
  if (words.trim() === "" || words === url) return [run(url)];
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) return [...runs, run(` (${url})`)];
  const style: Style = { type: "text_link", url };
  const isEmphasis = ({ type }: Style): boolean => type !== "code" && type !== "text_link";
  return runs.map(({ text, styles }) => run(text, style, ...styles.filter(isEmphasis)));
}

/** A quotation entity can hold only emphasis. */
function quote(runs: Run[]): Run[] {
  const isSimple = !runs.some((each) => has(each, "code", "pre", "text_link", "blockquote"));
  return isSimple ? emphasise(runs, { type: "blockquote" }) : indent(runs, "│ ", "│ ");
}

function list(items: Node[], start: number | undefined): Run[] {
  const lines = items.map(({ children }, position) =>
    indent(blocks(children, "\n"), start === undefined ? "• " : `${start + position}. `, "  "),
  );
  return joined(lines, "\n");
}

function indent(runs: Run[], first: string, rest: string): Run[] {
  const shift = (each: Run): Run => ({ ...each, text: each.text.replaceAll("\n", `\n${rest}`) });
  return [run(first), ...runs.map((each) => (has(each, "pre") ? each : shift(each)))];
}

/** Telegram has no tables in a plain message, and a phone has no room for columns. */
function table(rows: Node[]): Run[] {
  const [head = [], ...body] = rows.map(({ children }) => blocks(children, " | "));
  return joined([emphasise(head, { type: "bold" }), ...body], "\n");
}

function toEntities(runs: Run[]): MessageEntity[] {
  const entities: MessageEntity[] = [];
  const latest = new Map<Style, MessageEntity>();
  let offset = 0;
  for (const { text, styles } of runs.filter((each) => each.text !== "")) {
    for (const style of styles) {
      const last = latest.get(style);
      if (last && last.offset + last.length === offset) last.length += text.length;
      else {
        const entity = { ...style, offset, length: text.length };
        entities.push(entity);
        latest.set(style, entity);
      }
    }
    offset += text.length;
  }
  return entities;
}
