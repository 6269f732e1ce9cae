import type { SchemaStyle } from "../../schema/wire-tools.ts";
import type { ProviderError } from "../provider-error.ts";

/** The fields in which providers send a model's reasoning, or a signature of it. */
const OPAQUE_FIELDS = ["reasoning_content", "reasoning", "reasoning_details", "extra_content"] as const;

export type OpaqueFields = Partial<Record<(typeof OPAQUE_FIELDS)[number], unknown>>;

/** For the SDK. Left out, the organization, project and log level are read from the operator's environment. */
export const CLIENT_OPTIONS = { organization: null, project: null, maxRetries: 0, logLevel: "off" } as const;

/** How one provider's API differs from another's. What is safe to do for all of them is not here. */
export interface Quirks {
  /** Matches the host and port of its endpoints. */
  host?: RegExp;
  limitField: "max_tokens" | "max_completion_tokens";
  /** It reports a stream's usage only when asked, and allows the asking. */
  askForUsage: boolean;
  /** The reasoning fields that it wants sent back. Some providers reject the very field that they send. */
  opaque: readonly (keyof OpaqueFields)[];
  /**
   * Placeholders for those fields, if it requires them on a reply, or a reply's first call, that another model wrote.
   */
  filler?: { message?: OpaqueFields; call?: OpaqueFields };
  /** The ids that it accepts on calls in the history. */
  callId?: RegExp;
  /** The content of a reply that only calls tools. */
  noText: null | "";
  /** It streams no arguments at all for `{}`, even to a tool that has optional parameters. */
  blankIsEmptyObject?: boolean;
  /** Which part of JSON Schema it takes. */
  schemas: SchemaStyle;
  /** It can hold an answer to a JSON Schema. */
  takesSchema: boolean;
  /** Sent because it would otherwise use values that suit no model. */
  sampling?: { temperature: number; top_p: number } | undefined;
  /** The MIME types of images that it refuses. */
  refusedImages?: readonly string[];
  /** Its chat template refuses two messages of one role in a row. */
  alternatesRoles?: boolean;
  /** It cannot be made to call a tool. */
  refusesForcedCalls?: boolean;
  /** It can be sent a PDF as a file. */
  takesPdfs?: boolean;
  /** It caches only up to a mark: Anthropic's `cache_control`, or OpenAI's `prompt_cache_breakpoint`. */
  cacheMarks?: "cache_control" | "breakpoints" | undefined;
  /** Where it takes a key that sends similar requests to the same cache. */
  cacheKeyField?: "prompt_cache_key" | "session_id" | undefined;
  cacheKeyHeader?: string;
  /** It takes `cache_prompt`, without which some of its versions read the whole prompt again. */
  asksToCache?: boolean;
  /** Its chat template opens the reasoning, so the answer may hold only the closing tag. */
  startsInThought?: boolean;
  /** It is asked through Anthropic's Messages API. False once that has turned out to be missing. */
  messages?: boolean;
  /** With the Messages API: the model decides when to think. */
  adaptiveThinking?: boolean;
  /** With the Messages API: its signed thinking blocks are sent back. */
  replaysThinking?: boolean;
  /** It is asked through the Responses API. False once that has turned out to be missing. */
  responses?: boolean;
  /** It calls tools only with reasoning switched off. False once it has refused the switch. */
  toolsWithoutReasoning?: boolean;
}

const GENERIC: Quirks = {
  limitField: "max_tokens",
  askForUsage: true,
  opaque: OPAQUE_FIELDS,
  noText: null,
  schemas: "grammar",
  takesSchema: true,
};

const PROVIDERS = {
  generic: GENERIC,
  openai: {
    ...GENERIC,
    host: /(^|\.)(api\.openai\.com|openai\.azure\.com)$/,
    limitField: "max_completion_tokens",
    opaque: ["reasoning_details"],
    callId: /^.{1,40}$/,
    schemas: "full",
    responses: true,
    cacheKeyField: "prompt_cache_key",
  },
  anthropic: {
    ...GENERIC,
    host: /^api\.anthropic\.com$/,
    opaque: [],
    callId: /^[\w-]+$/,
    blankIsEmptyObject: true,
    schemas: "anthropic",
    takesPdfs: true,
    cacheMarks: "cache_control",
    messages: true,
    adaptiveThinking: true,
    replaysThinking: true,
  },
  gemini: {
    ...GENERIC,
    host: /^generativelanguage\.googleapis\.com$|aiplatform\.googleapis\.com$/,
    opaque: ["extra_content"],
    filler: {
      call: { extra_content: { google: { thought_signature: "skip_thought_signature_validator" } } },
    },
    schemas: "gemini",
  },
  openrouter: {
    ...GENERIC,
    host: /(^|\.)openrouter\.ai$/,
    askForUsage: false,
    opaque: ["reasoning_details", "reasoning"],
    blankIsEmptyObject: true,
    cacheKeyField: "session_id",
  },
  xai: { ...GENERIC, host: /^api\.x\.ai$/, cacheKeyHeader: "x-grok-conv-id" },
  groq: {
    ...GENERIC,
    host: /^api\.groq\.com$/,
    limitField: "max_completion_tokens",
    opaque: [],
    schemas: "full",
  },
  deepseek: {
    ...GENERIC,
    host: /^api\.deepseek\.com$/,
    opaque: ["reasoning_content"],
    filler: { message: { reasoning_content: "" } },
    noText: "",
    schemas: "full",
    takesSchema: false,
  },
  ollama: {
    ...GENERIC,
    host: /^ollama\.com$|:11434$/,
    opaque: ["reasoning"],
    noText: "",
    schemas: "ollama",
    // Ollama's own defaults. Its OpenAI-compatible endpoint sets both to 1 when they are left out.
    sampling: { temperature: 0.8, top_p: 0.9 },
    refusedImages: ["image/gif"],
  },
  "llama.cpp": { ...GENERIC, opaque: ["reasoning_content"], noText: "", asksToCache: true },
  "workers-ai": {
    ...GENERIC,
    host: /^api\.cloudflare\.com$/,
    opaque: ["reasoning_content", "reasoning"],
    noText: "",
    schemas: "workers-ai",
    cacheKeyHeader: "x-session-affinity",
  },
} satisfies Record<string, Quirks>;

export type Provider = keyof typeof PROVIDERS;

export const PROVIDER_NAMES = Object.keys(PROVIDERS) as Provider[];

/** Quirks that depend on the model's name, at some providers or at all of them. */
const MODEL_QUIRKS: readonly { at?: readonly Provider[]; model: RegExp; change: Partial<Quirks> }[] = [
  { at: ["generic", "openrouter"], model: /\bgemini\b/i, change: { schemas: "gemini" } },
  { at: ["generic"], model: /(^|\/)@(cf|hf)\//, change: PROVIDERS["workers-ai"] },
  { at: ["openrouter"], model: /^~?(anthropic|qwen)\/|\bclaude\b/, change: { cacheMarks: "cache_control" } },
  // GPT-5.6 and later. Azure spells GPT-3.5 as gpt-35.
  {
    at: ["openai", "openrouter"],
    model: /\bgpt-(5\.([6-9]|\d\d)|[6-9]|[12]\d)\b/,
    change: { cacheMarks: "breakpoints" },
  },
  // Before Claude 4.6, thinking needs a fixed budget, which every message would pay for.
  { at: ["anthropic"], model: /claude-(3|\w+-4(-[0-5])?(-\d{8})?$)/, change: { adaptiveThinking: false } },
  { model: /\br1\b|\bqwq|-thinking\b/i, change: { startsInThought: true } },
];

interface Correction {
  pattern: RegExp;
  change: Partial<Quirks>;
  /** Whether it may be tried. By default it may if it changes anything. */
  applies?(quirks: Quirks): boolean;
}

/** What to change when an error names a field that was sent, as a gateway to an unknown provider may. */
const CORRECTIONS: readonly Correction[] = [
  { pattern: /max_tokens.*max_completion_tokens/s, change: { limitField: "max_completion_tokens" } },
  { pattern: /stream_options|include_usage/, change: { askForUsage: false } },
  {
    pattern: /set reasoning_effort to 'none'/,
    applies: ({ toolsWithoutReasoning }) => toolsWithoutReasoning === undefined,
    change: { toolsWithoutReasoning: true },
  },
  { pattern: /reasoning_effort/, change: { toolsWithoutReasoning: false } },
  { pattern: /prompt_cache_key|session_id/, change: { cacheKeyField: undefined } },
  {
    // The last is from a server that takes only strings as content, and a mark needs a list of parts.
    pattern: /cache_control|prompt_cache_(breakpoint|options)|content.{0,80}\bstring\b/is,
    change: { cacheMarks: undefined },
  },
  { pattern: /tool_choice/, change: { refusesForcedCalls: true } },
  { pattern: /cache_prompt/, change: { asksToCache: false } },
  { pattern: /temperature|top_p/, change: { sampling: undefined } },
  { pattern: /signature|thinking\W? blocks?/i, change: { replaysThinking: false } },
  { pattern: /adaptive|thinking/i, change: { adaptiveThinking: false } },
  { pattern: /function_declarations|functionDeclaration/, change: { schemas: "gemini" } },
  {
    pattern: /v1\/responses/,
    applies: ({ responses }) => responses === undefined,
    change: { responses: true },
  },
  {
    // The second is what another organization's key gets for reasoning from an earlier step.
    pattern:
      /^(?=.*(reasoning|extra_content))(?=.*(unsupported|unknown|not (permitted|allowed)))|encrypted.content/is,
    applies: ({ opaque }) => opaque.length > 0,
    change: { opaque: [] },
  },
];

/** The provider that was named, or else the one that the URL shows. */
export function findProvider(baseUrl: string, named: Provider | undefined): Provider {
  const { host } = new URL(baseUrl);
  return named ?? PROVIDER_NAMES.find((name) => PROVIDERS[name].host?.test(host)) ?? "generic";
}

export function getQuirks(baseUrl: string, named: Provider | undefined, model: string): Quirks {
  const provider = findProvider(baseUrl, named);
  const rules = MODEL_QUIRKS.filter(
    (rule) => (rule.at?.includes(provider) ?? true) && rule.model.test(model),
  );
  return Object.assign({}, PROVIDERS[provider], ...rules.map(({ change }) => change));
}

export function correctQuirks(quirks: Quirks, { status, detail, body }: ProviderError): Quirks | undefined {
  // A gateway may pass on only chat completions.
  if (quirks.responses && [404, 405].includes(status)) return { ...quirks, responses: false, opaque: [] };
  // Anthropic's own 404 is for a model that it does not have.
  if (quirks.messages && [404, 405].includes(status) && !/not_found_error/.test(body))
    return {
      ...quirks,
      messages: false,
      takesPdfs: false,
      cacheMarks: undefined,
      adaptiveThinking: false,
      replaysThinking: false,
    };
  // llama.cpp passes on a chat template's complaint with the status 500.
  if (!quirks.alternatesRoles && /must alternate|successive user/i.test(detail))
    return { ...quirks, alternatesRoles: true };
  if (![400, 422].includes(status)) return undefined;
  const found = CORRECTIONS.find(
    ({ pattern, change, applies }) => (applies?.(quirks) ?? differs(quirks, change)) && pattern.test(detail),
  );
  return found && { ...quirks, ...found.change };
}

/** A quirk that is left out is the same as one that is false. */
function differs(quirks: Quirks, change: Partial<Quirks>): boolean {
  const names = Object.keys(change) as (keyof Quirks)[];
  return names.some((name) => (quirks[name] ?? false) !== (change[name] ?? false));
}
