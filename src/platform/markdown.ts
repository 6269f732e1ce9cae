// Pieces of the Markdown that Dormouse itself writes.

/** Someone's words as a code span, in which Markdown means nothing. Escapes would hide them from forgetting. */
export function inlineCode(text: string): string {
  const words = text.replace(/\s+/g, " ").trim();
  const fence = "`".repeat(Math.max(0, ...(words.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return fence.length > 1 ? `${fence} ${words} ${fence}` : `${fence}${words || " "}${fence}`;
}

export function bulletList(lines: readonly string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}

export function joinParagraphs(...texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}
