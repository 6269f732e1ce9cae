export interface TextLine {
  /** Without its ending. */
  text: string;
  start: number;
  /** Where the next line starts. */
  next: number;
  number: number;
  page: number;
}

/** A file's lines, numbered as an editor does. A form feed ends a page. */
export function* splitLines(text: string): Generator<TextLine> {
  let [number, page] = [1, 1];
  for (const { 0: whole, 1: line = "", index } of text.matchAll(/([^\r\n\f]*)(?:\r\n?|\n|\f|$)/g)) {
    if (whole === "") return;
    yield { text: line, start: index, next: index + whole.length, number, page };
    if (whole.endsWith("\f")) page++;
    else number++;
  }
}
