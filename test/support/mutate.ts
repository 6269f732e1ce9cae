// Seeded damage to good input. MUTATION_SEED and MUTATION_SCALE give other cases, and more of them.
import { seeded } from "./scripted-embedder.ts";

const SEED = Number(process.env.MUTATION_SEED ?? 1);
const SCALE = Number(process.env.MUTATION_SCALE ?? 1);

const nested = (depth) => JSON.rawJSON(`"nest ${depth}"`);

const KEYS = ["", "__proto__", "constructor", "toString", "length", "0", "\0", "a.b", "\ud800"];
const TEXTS = [
  ...KEYS,
  " ",
  "../..",
  "%",
  "*",
  "'\"`\\",
  "\r\n",
  "@:",
  "!:",
  "$",
  "https://",
  "😀".repeat(300),
];
const NUMBERS = [0, -1, 0.5, 2 ** 31, 2 ** 53, 9e15, -9e15, 1e308, JSON.rawJSON("1e999")];
const VALUES = [
  ...[null, true, false, [], {}, [null], [[]], { "": null }, nested(40), nested(20_000)],
  ...[...TEXTS, ...NUMBERS, "x".repeat(70_000), "0000-00-00", "+275760-09-13T00:00:00Z"],
];
const SYNTAX = [
  ...[
    "\0",
    "\n",
    "\r",
    "\t",
    "\ufeff",
    "\u2028",
    '"',
    "'",
    "\\",
    "\\u",
    "#",
    ":",
    ": ",
    "- ",
    "? ",
    "|",
    ">",
  ],
  ...[
    "{",
    "}",
    "[",
    "]",
    "(",
    ")",
    ",",
    "=",
    "&a ",
    "*a",
    "<<: ",
    "!!binary ",
    "!!set ",
    "!x ",
    "---\n",
    "%",
  ],
  ...[
    "[".repeat(5000),
    "(".repeat(5000),
    "- ".repeat(5000),
    " ".repeat(50_000),
    "\n".repeat(50_000),
    "9".repeat(400),
  ],
];

/** Each `stream` has a sequence of its own. */
export function mutator(stream = 0) {
  const next = seeded(SEED + stream * 1_000_003);
  const below = (count) => Math.floor((next() + 1) * 2 ** 32) % count;
  const pick = (list) => list[below(list.length)];

  /** A copy in which one value is replaced, dropped, doubled or put under another key. */
  function value(original) {
    const root = { copy: structuredClone(original) };
    const places = [...placesIn(root)];
    const [parent, key] = pick(places);
    const set = (at, to) =>
      Object.defineProperty(parent, at, { value: to, enumerable: true, configurable: true });
    const alike = { string: TEXTS, number: NUMBERS }[typeof parent[key]] ?? VALUES;
    pick([
      () => set(key, pick(VALUES)),
      () => set(key, pick(alike)),
      () => set(key, pick(alike)),
      () => set(key, structuredClone(Reflect.get(...pick(places)))),
      () => (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key]),
      () => (Array.isArray(parent) ? parent.push(parent[key]) : set(pick(KEYS), parent[key])),
    ])();
    return root.copy ?? null;
  }

  /** A copy in which a stretch is overwritten, dropped, doubled or cut off, or has syntax put before it. */
  function bytes(original) {
    const whole = Buffer.from(original);
    const from = below(whole.length);
    const to = from + 1 + below(pick([1, 4, 40]));
    const [before, stretch, after] = [whole.subarray(0, from), whole.subarray(from, to), whole.subarray(to)];
    return Buffer.concat(
      pick([
        () => [before, stretch.map(() => pick([0, 255, below(256)])), after],
        () => [before, stretch.map(() => 32 + below(95)), after],
        () => [before, after],
        () => [before, stretch, stretch, after],
        () => [before, Buffer.from(pick(SYNTAX)), stretch, after],
        () => [before, Buffer.from(pick(SYNTAX)), stretch, after],
        () => [before],
      ])(),
    );
  }

  return {
    pick,
    value,
    bytes,
    json: (original) => toJson(value(original)),
    cases: (count) => Array(Math.ceil(count * SCALE)).keys(),
  };
}

/** JSON.stringify itself cannot go as deep as some of the damage does. */
export function toJson(value) {
  return JSON.stringify(value).replace(/"nest (\d+)"/g, (_, depth) => "[".repeat(depth) + "]".repeat(depth));
}

function* placesIn(parent) {
  for (const [key, value] of Object.entries(parent)) {
    yield [parent, key];
    if (typeof value === "object" && value !== null) yield* placesIn(value);
  }
}
