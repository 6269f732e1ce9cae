import { Buffer } from "node:buffer";

/** One character, as HTML, a URL, JSON or a program's source escapes it. The groups hold its code. */
const ESCAPE =
  /&(?:amp;)*(?:#x([\da-f]{1,6})|#(\d{1,7})|[a-z]\w{1,30});|(?:%(?:25)*|\\x)([\da-f]{2})|\\u([\da-f]{4})/gi;
const TAG = /<[^<>]{1,200}>/g;
/** Fewer letters and digits than this occur in ordinary text. */
const MIN_MATCH_LENGTH = 6;

/** Finds a secret by its letters and digits alone, whatever escapes, tags or punctuation lie between them. */
export function redactSecret(text: string, secret: string): string {
  const needles = spellings(secret)
    .map(toAlphanumeric)
    .filter(({ length }) => length >= MIN_MATCH_LENGTH);
  const views = [
    (shown: string) => shown,
    unescaped,
    (shown: string) => unescaped(shown.replace(TAG, (tag) => " ".repeat(tag.length))),
    (shown: string) => unescaped(shown).replace(/\\[nrt]/g, "  "),
  ];
  return views.reduce((shown, view) => blanked(shown, view(shown), needles), text);
}

/** Inside a longer text, base64 spells the same bytes in one of three ways, and mixes its ends with what is around. */
function spellings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const base64 = [0, 1, 2].map((skip) =>
    bytes.toString("base64", skip, bytes.length - ((bytes.length - skip) % 3)),
  );
  return [secret, bytes.toString("hex"), ...base64];
}

function toAlphanumeric(text: string): string {
  return text.replace(/[^A-Za-z\d]+/g, "").toLowerCase();
}

/** Of the same length as the text: each escape becomes its character, padded with NULs. */
function unescaped(text: string): string {
  return text.replace(ESCAPE, (all, hex?: string, decimal?: string, byte?: string, unit?: string) => {
    const code = decimal ? Number(decimal) : Number.parseInt(hex ?? byte ?? unit ?? "20", 16);
    return (code < 128 ? String.fromCharCode(code) : " ").padEnd(all.length, "\0");
  });
}

/** Replaces each stretch of `text` where the letters of `view`, which lines up with it, spell a needle. */
function blanked(text: string, view: string, needles: string[]): string {
  const letters = toAlphanumeric(view);
  const hidden = new Uint8Array(letters.length);
  for (const needle of needles) {
    for (let at = letters.indexOf(needle); at >= 0; at = letters.indexOf(needle, at + needle.length))
      hidden.fill(1, at, at + needle.length);
  }
  if (!hidden.includes(1)) return text;
  let result = "";
  let from = 0;
  let letter = 0;
  for (const { index, 0: match } of view.matchAll(/[A-Za-z\d]\0*/g)) {
    if (hidden[letter] && !hidden[letter - 1]) result += `${text.slice(from, index)}[secret]`;
    if (hidden[letter++]) from = index + match.length;
  }
  return result + text.slice(from);
}
