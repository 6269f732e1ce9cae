const FENCE = /^ {0,3}(`{3,40}|~{3,40})([^`\n]{0,40})$/gm;

/** Cuts a text into parts that weigh at most `limit`, at a paragraph, line or word where one is near. */
export function splitText(
  text: string,
  limit: number,
  weigh: (character: string) => number = ({ length }) => length,
): string[] {
  const parts: string[] = [];
  let rest = text;
  for (let fits = fitting(rest, limit, weigh); fits < rest.length; fits = fitting(rest, limit, weigh)) {
    const cut = cutPoint(rest.slice(0, fits));
    parts.push(rest.slice(0, cut));
    rest = rest.slice(cut);
  }
  return [...parts, rest];
}

/** A code block that is cut goes on in the next part, which can add 125 characters to each. */
export function splitMarkdown(text: string, limit: number, weigh?: (character: string) => number): string[] {
  const parts = splitText(text, limit, weigh);
  let open: { marks: string; line: string } | undefined;
  return parts.map((part, position) => {
    const reopened = open ? `${open.line}\n` : "";
    for (const [line, marks = "", language = ""] of part.matchAll(FENCE)) {
      if (!open) open = { marks, line };
      else if (marks.startsWith(open.marks) && language.trim() === "") open = undefined;
    }
    const closed =
      open && position < parts.length - 1 ? `${part.endsWith("\n") ? "" : "\n"}${open.marks}` : "";
    return reopened + part + closed;
  });
}

/** The length of the longest beginning within the limit. */
function fitting(text: string, limit: number, weigh: (character: string) => number): number {
  let [length, weight] = [0, 0];
  for (const character of text) {
    weight += weigh(character);
    if (weight > limit) break;
    length += character.length;
  }
  return length;
}

function cutPoint(head: string): number {
  for (const gap of ["\n\n", "\n", " "]) {
    const at = head.lastIndexOf(gap);
    if (at > head.length / 2) return at + gap.length;
  }
  return head.length;
}
