import { expect, test } from "vitest";
import { extractDocumentText } from "../../src/platform/formats/document-text.ts";
import { pdf } from "../support/pdf.ts";

const page = (html, baseUrl?) => extractDocumentText(new TextEncoder().encode(html), "text/html", baseUrl);

test("a page becomes Markdown with whole addresses, and without its scripts or images", async () => {
  const html = `<!doctype html><html><head><style>p{}</style></head><body><h1>Tides</h1><script>spy()</script>
    <p>See <a href="../high_water?a=1&amp;b=2">the table</a> or <a href="javascript:spy()">this</a>.
    <img src="/pixel.gif" alt="A chart"></p></body></html>`;
  expect(await page(html, "https://sea.example/docs/tides/")).toBe(
    "# Tides\n\nSee [the table](https://sea.example/docs/high_water?a=1&b=2) or this. A chart",
  );
});

test("a long page with unclosed tags is read to its end", async () => {
  const text = await page(
    `${"<p>Some <b>words</b> 🐭<table><tr><td>a<td>b</table>".repeat(20_000)}<p>The end`,
  );
  expect(text.match(/Some \*\*words\*\* 🐭/g)).toHaveLength(20_000);
  expect(text).toMatch(/The end$/);
});

test("a small page that would swell past the limit is refused", async () => {
  const links = page('<a href="?">x</a>'.repeat(2000), `https://sea.example/${"a".repeat(1900)}`);
  await expect(links).rejects.toThrow("The page comes to over 3000000 characters");
});

test("a PDF gives the text of every page, and its bytes stay usable", async () => {
  const bytes = pdf(["Café (one)\nsecond line", "Page two"]);
  expect(await extractDocumentText(bytes, "application/pdf")).toBe("Café (one)\nsecond line\n\nPage two");
  expect(bytes.length).toBeGreaterThan(0);
});

test.each([
  ["is damaged", pdf("Hello").slice(0, 90)],
  ["is encrypted", pdf("Hello", { locked: true })],
  ["has no text", pdf("")],
])("a PDF that %s is refused in those words", async (cause, bytes) => {
  await expect(extractDocumentText(bytes, "application/pdf")).rejects.toThrow(cause);
});
