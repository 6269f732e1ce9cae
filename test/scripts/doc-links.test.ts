import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";

const PAGES = ["README.md", "CHANGELOG.md", ...globSync("docs/**/*.md")];

const parse = (page) => new MarkdownIt().parse(readFileSync(page, "utf8"), {});

/** The relative links and images of a page, each with the file that it leads to. */
function listLinks(page) {
  return parse(page)
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? [])
    .filter((link) => !/^[a-z]+:/.test(link))
    .map((link) => {
      const [path, anchor] = decodeURI(link).split("#");
      return { link, file: path ? join(dirname(page), path) : page, anchor };
    });
}

/** The anchors that GitHub gives a page's headings. */
function listAnchors(page) {
  return parse(page)
    .filter((_, n, tokens) => tokens[n - 1]?.type === "heading_open")
    .map(({ children }) => children.map(({ content }) => content).join(""))
    .map((heading) => heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, ""))
    .map((words) => words.replaceAll(" ", "-"));
}

test("every relative link and anchor in the docs resolves", () => {
  const broken = PAGES.flatMap((page) =>
    listLinks(page)
      .filter(({ file, anchor }) => !existsSync(file) || (anchor && !listAnchors(file).includes(anchor)))
      .map(({ link }) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the index links every page of the docs", () => {
  const linked = ["README.md", "docs/README.md", ...listLinks("docs/README.md").map(({ file }) => file)];
  expect(PAGES.filter((page) => !linked.includes(page))).toEqual([]);
});
