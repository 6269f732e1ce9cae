export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them, which may not be JSON. */
  arguments: string;
  /** How a client might show it. */
  surface?: "terminal" | "browser" | "editor" | "search" | "media" | "action";
}

interface Words {
  text: string;
  /** It holds, or was written after reading, text from outside: a page, a file, a server. */
  untrusted?: boolean | undefined;
}

/** An image. */
export interface Media {
  name: string;
  /** A MIME type. */
  type: string;
  base64: string;
}

/** A PDF, for a model that can read one as it looks. */
export interface PdfDocument {
  name: string;
  pages: number;
  /** The part of the message's text that stands for it, and that the file replaces. */
  excerpt: string;
  /** How many tokens the file takes beyond that excerpt. */
  extraTokens: number;
  readBase64(): string;
}

export interface UserEntry extends Words {
  role: "user";
  media?: Media[];
  documents?: PdfDocument[];
}

export interface OpaqueData {
  provider: string;
  data: unknown;
  /** The data is valid only after the request with this digest, and so never in a later turn. */
  prefix?: string;
}

export interface Reply extends Words {
  role: "assistant";
  calls: ToolCall[];
  /** What one provider needs back on the next step, such as its reasoning. No other may be sent it. */
  opaque?: OpaqueData | undefined;
  /** For the user, at the end of the turn: that a fallback answered, or an image was left out. */
  notes?: string[] | undefined;
}

export interface ToolResult extends Words {
  role: "tool";
  call: string;
  outcome: "ok" | "error" | "unknown" | "waiting";
  /** With `waiting`, what the user is asked. The turn ends on it. */
  ask?: string | undefined;
  /** The call waits for approval. Without `ask`, the turn goes on meanwhile. */
  held?: boolean | undefined;
  /** With `ask`: a client will send the real result, and the turn pauses for it instead of ending. */
  deferred?: boolean | undefined;
  /** For the user, at the end of the turn. */
  notes?: string[] | undefined;
  /**
   * URLs in the result that no model made up. With `ok`, the result came from the web, and a later reader is shown
   * it.
   */
  links?: string[] | undefined;
  /** Tools that are described to the model from here on. */
  reveals?: string[] | undefined;
}

/** Stands in, for the model, for the steps before `from`. Those stay stored. */
export interface Summary extends Words {
  role: "summary";
  from: number;
  /** The supervisor began a fresh agent here. */
  restart?: boolean;
}

/** What a turn adds to the transcript. Results follow their reply, in the order of its calls. */
export type Step = Reply | ToolResult | Summary;

/** What a model is sent. */
export type TranscriptEntry = UserEntry | Reply | ToolResult;

/** The last reply, and the results that it has so far. */
export function lastExchange(steps: readonly Step[]): { reply: Reply | undefined; results: ToolResult[] } {
  const position = steps.findLastIndex((step) => step.role === "assistant");
  const results = steps.slice(position + 1).filter((step) => step.role === "tool");
  return { reply: steps[position] as Reply | undefined, results };
}

export function unansweredCalls(steps: readonly Step[]): ToolCall[] {
  const { reply, results } = lastExchange(steps);
  return reply?.calls.slice(results.length) ?? [];
}

/** Some steps of a finished turn as later turns see them: matched calls and results, without the words. */
export function toolTraffic(steps: readonly Step[]): TranscriptEntry[] {
  const first = steps.findIndex((step) => step.role === "assistant");
  const unanswered = unansweredCalls(steps);
  return steps.slice(first < 0 ? steps.length : first).flatMap((step): TranscriptEntry[] => {
    if (step.role !== "assistant") return step.role === "tool" ? [step] : [];
    const calls = step.calls.filter((call) => !unanswered.includes(call));
    const opaque = step.opaque?.prefix ? undefined : step.opaque;
    return calls.length > 0 ? [{ ...step, text: "", calls, opaque }] : [];
  });
}

/** All the words in an entry, with those inside a call's JSON unescaped. */
export function collectEntryTexts(entry: TranscriptEntry | Step): string[] {
  if (entry.role === "tool") return [entry.text, ...stringsIn([entry.ask, entry.links, entry.notes])];
  if (entry.role !== "assistant") return [entry.text];
  const calls = entry.calls.map((call) => [call.arguments, parseArguments(call)]);
  return [entry.text, ...stringsIn([entry.opaque?.data, calls])];
}

export function stringsIn(value: unknown): string[] {
  const strings: string[] = [];
  JSON.stringify(value, (_key, part: unknown) => {
    if (typeof part === "string") strings.push(part);
    return part;
  });
  return strings;
}

export function parseArguments(call: ToolCall): object | undefined {
  try {
    const value: unknown = JSON.parse(call.arguments);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
