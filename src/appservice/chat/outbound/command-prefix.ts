// Matrix clients keep `/` for their own commands, so here Dormouse's notices name its commands with `!`.
import type { Actor } from "../../../actor/index.ts";

/** A block of code, a span of code with the word that it opens with, or a word of the prose. */
const PIECE =
  /^ {4}.*|^(`{3,})[^`\n]*\n[\s\S]*?^\1|(?<!`)(`+)(?!`)(?:\/([a-z_]+)(?=[ `]))?.*?(?<!`)\2(?!`)|(?<![^\s(])\/([a-z_]+)(?=[.,?)]*(?:\s|$))/gm;

/** Notices quote other people's words as code, so that is left alone unless a span opens with a command. */
export function withBangPrefix({ commands }: Pick<Actor, "commands">, notice: string): string {
  return notice.replace(PIECE, (piece, _fence, _ticks, inSpan?: string, inProse?: string) =>
    commands.some(({ name }) => name === (inSpan ?? inProse)) ? piece.replace("/", "!") : piece,
  );
}
