// Matrix clients have the homeserver fetch a link to preview it, and a sender cannot ask them not to. Some look for
// links in the HTML and some in the plain body, code included, so the address itself has to change.

const WORD = /\S+/g;
const SCHEME = /(https?):(?=[/\\])/gi;
/** A run of labels, which clients take for a host after a scheme or `www.`, or before a path. */
const HOST = /(?<![\p{L}\p{N}_.%-])[\p{L}\p{N}_.%-]+/gu;

/** Writes each address but those `kept` as `https[:]//example[.]org/page`, which no client takes for a link. */
export function defuseLinks(text: string, kept: readonly string[]): string {
  return text.replace(WORD, (word) =>
    kept.includes(word) ? word : defuseHosts(word).replace(SCHEME, "$1[:]"),
  );
}

function defuseHosts(word: string): string {
  const lastSlash = word.lastIndexOf("/");
  return word.replace(HOST, (run, start: number) => {
    const before = word.slice(Math.max(0, start - 2), start);
    // A slash alone is enough, since the data can be in the host's name.
    const hasPath = lastSlash > start || /^(:\d*)?[?#]\S/.test(word.slice(start + run.length));
    const isHost =
      before === "//" ||
      /(^|[._-])www\./i.test(run) ||
      (hasPath && /\.(\p{L}{2,}|xn--\w+|\d+\.\d+\.\d+)\.?$/u.test(run));
    return isHost ? run.replace(/\.(?=[\p{L}\p{N}_%-])/gu, "[.]") : run;
  });
}
