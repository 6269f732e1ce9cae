import type { ModelRequest } from "../../model.ts";
import { CodeTracker } from "./code-tracker.ts";
import { BARE_CALL_STARTS, MARKER_START, MARKERS, type Marker } from "./markers.ts";
import { bareCallName } from "./text-calls.ts";

export interface FilterOptions extends Pick<ModelRequest, "onText" | "onReset"> {
  /** Left out where the model can call nothing, and a call's markup is then mere text. */
  isTool: ((name: string) => boolean) | undefined;
  /** The answer may begin in the middle of reasoning, so nothing is passed on until that ends. */
  mayStartInThought: boolean;
}

/** Enough for the longest marker, or a tool's name, and what follows it. */
const LOOKAHEAD = 80;

/** What comes just before a tag that a sentence talks about. */
const BEFORE_MENTION = /[\p{L}\p{N},] ?$|["'“‘«(]$/u;
/** Reasoning can end on a word, with its closing tag right behind it. */
const BEFORE_CLOSER_MENTION = /[\p{L}\p{N},] $|(^|[\s:])["'“‘«(]$/u;

/**
 * Takes reasoning and tool calls out of an answer's text as it streams. It holds back only what may be the start of
 * such markup, and leaves alone what stands in code.
 */
export class MarkupFilter {
  readonly #options: FilterOptions;
  #code = new CodeTracker();
  #text = "";
  /** The last characters of the text, which is costly to index while it grows. */
  #recent = "";
  #unsent = "";
  #pending = "";
  #inside: Extract<Marker, { kind: "thought" | "call" }> | undefined;
  #holding: boolean;
  #blank = true;
  #hadThought = false;
  #mentionedThought = false;
  #startedInThought = false;
  #findsBareCalls = true;

  constructor(options: FilterOptions) {
    this.#options = options;
    this.#holding = options.mayStartInThought;
  }

  get text(): string {
    return this.#text;
  }

  /** Its reasoning had only a closing tag. */
  get startedInThought(): boolean {
    return this.#startedInThought;
  }

  /** The text from the first call on, and its opening marker. What follows a call is the model's guess at the result. */
  get calls(): { markup: string; opener: string } | undefined {
    return this.#inside?.kind === "call" ? { markup: this.#pending, opener: this.#inside.text } : undefined;
  }

  add(words: string): void {
    this.#pending += words;
    this.#scan(false);
    if (!this.#holding && !this.#blank) this.#send();
  }

  /** Call it when the provider sends reasoning in its own field, since the text then does not begin with it. */
  release(): void {
    this.#holding = false;
  }

  /** Passes on what was held back and turned out to be text. */
  end(): void {
    this.#scan(true);
    const isBareCall = this.#inside?.kind === "call" && this.#inside.bare;
    if (isBareCall && !this.#options.isTool?.(bareCallName(this.#pending))) {
      this.#inside = undefined;
      this.#findsBareCalls = false;
      this.#scan(true);
    }
    this.#send();
  }

  #scan(isLast: boolean): void {
    while (this.#inside?.kind !== "call" && this.#pending) {
      if (this.#inside && !this.#skipThought(this.#inside.closer)) return;
      const start = this.#pending.search(MARKER_START);
      this.#keep(start < 0 ? this.#pending.length : start);
      if (start < 0) return;
      const head = this.#pending.slice(0, LOOKAHEAD);
      const marker = this.#markerAt(head, !isLast && head.length < LOOKAHEAD);
      if (marker === "undecided") return;
      if (marker) this.#enter(marker);
      else this.#keep(1);
    }
  }

  /** Whether the reasoning has ended. A closing tag that it quotes in backticks does not end it. */
  #skipThought(closer: string): boolean {
    let end = this.#pending.indexOf(closer);
    while (end > 0 && this.#pending[end - 1] === "`") end = this.#pending.indexOf(closer, end + 1);
    // Enough stays for a tag that the next piece completes, with the character before it.
    const kept = this.#pending.endsWith(closer) ? this.#pending.length : -closer.length;
    this.#pending = this.#pending.slice(end < 0 ? kept : end + closer.length);
    if (end >= 0) this.#inside = undefined;
    return end >= 0;
  }

  #markerAt(head: string, mayGrow: boolean): Marker | "undecided" | undefined {
    if (this.#code.isCode(head.charAt(0))) return undefined;
    const possible = MARKERS.filter((marker) => marker.text[0] === head[0] && this.#isPossible(marker));
    if (mayGrow && possible.some(({ text }) => text !== head && text.startsWith(head))) return "undecided";
    const marker = possible.find(({ text }) => head.startsWith(text));
    if (!marker) return this.#bareCallAt(head, mayGrow);
    if (marker.kind === "thought end" && this.#mentionedThought) return undefined;
    const before = marker.kind === "thought end" ? BEFORE_CLOSER_MENTION : BEFORE_MENTION;
    if (marker.kind === "noise" || !before.test(this.#recent)) return marker;

    const after = head.slice(marker.text.length);
    if (mayGrow && /^ *$/.test(after)) return "undecided";
    const isMarkup =
      marker.kind === "call"
        ? !marker.text.endsWith(">") || /^ *[\r\n{[<]/.test(after)
        : /^ *[\r\n]/.test(after);
    this.#mentionedThought ||= marker.kind === "thought" && !isMarkup;
    return isMarkup ? marker : undefined;
  }

  #isPossible({ kind, onlyAt }: Marker): boolean {
    if (kind === "call" && !this.#options.isTool) return false;
    return onlyAt === "answer start" ? this.#blank : !onlyAt || this.#code.atLineStart;
  }

  /** A call with no tags: JSON, or `[name(…)]` as in Python. */
  #bareCallAt(head: string, mayGrow: boolean): Marker | "undecided" | undefined {
    const { isTool } = this.#options;
    if (!isTool || !this.#findsBareCalls || !this.#code.atLineStart) return undefined;
    const name = /^\[([\w-]+)\(/.exec(head)?.[1];
    if (name && isTool(name)) return { kind: "call", text: `[${name}(` };
    const dense = head.replace(/\s/g, "");
    if (BARE_CALL_STARTS.some((start) => dense.startsWith(start)))
      return { kind: "call", text: "{", bare: true };
    const mayBecomeOne = /^\[[\w-]*$/.test(head) || BARE_CALL_STARTS.some((start) => start.startsWith(dense));
    return mayGrow && mayBecomeOne ? "undecided" : undefined;
  }

  #enter(marker: Marker): void {
    if (marker.kind === "call" || marker.kind === "thought") this.#inside = marker;
    if (marker.kind === "call") return;
    this.#pending = this.#pending.slice(marker.text.length);
    if (marker.kind === "noise") return;
    if (marker.kind === "thought end" && !this.#hadThought) this.#dropText();
    else if (this.#blank) this.#text = this.#unsent = "";
    this.#hadThought = true;
    this.#holding = false;
  }

  /** All the text so far has turned out to be reasoning. */
  #dropText(): void {
    if (this.#unsent.length < this.#text.length) this.#options.onReset();
    this.#startedInThought = !this.#blank;
    this.#text = this.#unsent = this.#recent = "";
    this.#code = new CodeTracker();
    this.#blank = true;
  }

  #keep(length: number): void {
    const taken = this.#pending.slice(0, length);
    const words = this.#blank && this.#hadThought ? taken.trimStart() : taken;
    this.#pending = this.#pending.slice(length);
    this.#code.add(words);
    this.#text += words;
    this.#unsent += words;
    this.#recent = (this.#recent + words).slice(-4);
    this.#blank &&= words.trim() === "";
  }

  #send(): void {
    const words = this.#unsent;
    this.#unsent = "";
    if (words) this.#options.onText(words);
  }
}
