import { MIMEType } from "node:util";

const MAX_PDF_BYTES = 10 * 2 ** 20;
const MAX_PAGES = 2000;
const MAX_CHARACTERS = 3_000_000;
/** After this much of the budget, PDF.js drops its cached fonts and other accounts get the thread. */
const YIELD_EVERY_BYTES = 8 * 2 ** 20;

export const SCANNED_PDF_MESSAGE = "The PDF has no text. It may be a scan.";

/**
 * HTML as Markdown, a PDF's text, and any other text as it is. `type` is a Content-Type, and `baseUrl` is what
 * a page's links are relative to. What it throws gives the cause in words for the user.
 */
export async function extractDocumentText(
  bytes: Uint8Array,
  type: string,
  baseUrl?: string,
): Promise<string> {
  const { essence } = mediaType(type);
  if (essence === "application/pdf") return (await extractPdfPages(bytes)).join("\n\n").trim();
  const text = decodePlainText(bytes, type);
  if (!essence.includes("html")) return text;
  const { toMarkdown } = await import("./html-markdown.ts");
  return requireText(toMarkdown(text, baseUrl), "The page has no text. It may need JavaScript to show any.");
}

export function decodePlainText(bytes: Uint8Array, type: string): string {
  const { essence, params } = mediaType(type);
  if (!/^text\/|[/+-](json|ndjson|xml|yaml|toml|javascript|urlencoded)$/.test(essence))
    throw new Error(`It is ${essence}, which is not text.`);
  return new TextDecoder(params.get("charset") ?? "utf-8").decode(bytes);
}

function mediaType(type: string): MIMEType {
  // A header that was sent twice arrives as a list.
  return new MIMEType(type.replace(/,.*/, ""));
}

function requireText(text: string, otherwise: string): string {
  if (!text.trim()) throw new Error(otherwise);
  return text.trim();
}

export async function extractPdfPages(bytes: Uint8Array): Promise<string[]> {
  if (bytes.length > MAX_PDF_BYTES)
    throw new Error(`The PDF is over the limit of ${MAX_PDF_BYTES / 2 ** 20} MB.`);
  const { getDocumentProxy, extractText } = await import("unpdf");
  const { PdfBudget } = await import("./pdf-budget.ts");
  const budget = new PdfBudget();
  // PDF.js takes over the buffer that it is given, and its warnings quote the document.
  const pdf = await budget.step(() =>
    getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch(unreadable),
  );
  try {
    if (pdf.numPages > MAX_PAGES)
      throw new Error(`The PDF has ${pdf.numPages} pages, and the limit is ${MAX_PAGES}.`);
    const pages: string[] = [];
    for (let page = 1, length = 0, yieldedAt = 0; page <= pdf.numPages; page++) {
      if (budget.spent - yieldedAt > YIELD_EVERY_BYTES) {
        yieldedAt = budget.spent;
        await pdf.cleanup();
        await scheduler.wait(1);
      }
      const read = await budget.step(() =>
        extractText(pdf, { pages: [page], mergePages: false }).catch(unreadable),
      );
      const [text = ""] = read.text;
      length += text.length;
      if (length > MAX_CHARACTERS) throw new Error(`The PDF has over ${MAX_CHARACTERS} characters of text.`);
      pages.push(text);
    }
    requireText(pages.join(""), SCANNED_PDF_MESSAGE);
    return pages;
  } finally {
    await pdf.loadingTask.destroy();
  }
}

function unreadable(cause: Error): never {
  const encrypted = cause.name === "PasswordException";
  const message = encrypted ? "The PDF is encrypted and needs a password." : "The PDF is damaged.";
  throw new Error(message, { cause });
}
