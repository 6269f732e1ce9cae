import type { SchemaStyle } from "../schema/wire-tools.ts";

/** The fields in which providers send a model's reasoning, or a signature of it. */
const OPAQUE_FIELDS = ["reasoning_content", "reasoning", "reasoning_details", "extra_content"] as const;

export type OpaqueFields = Partial<Record<(typeof OPAQUE_FIELDS)[number], unknown>>;

/** For the SDK. Left out, the organization, project and log level are read from the operator's environment. */
export const CLIENT_OPTIONS = { organization: null, project: null, maxRetries: 0, logLevel: "off" } as const;

/** How one provider's chat completions differ from another's. What is safe to do for all of them is not here. */
export interface Quirks {
  /** Matches the host and port of its endpoints. */
  host?: RegExp;
  limitField: "max_tokens" | "max_completion_tokens";
  /** It reports a stream's usage only when asked, and allows the asking. */
  askForUsage: boolean;
  /** What it sends and wants back. Some refuse the very field that they send. */
  opaque: readonly (keyof OpaqueFields)[];
  /** Stands in where it demands such a field on a reply, or a reply's first call, that it did not write. */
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
  sampling?: { temperature: number; top_p: number };
  /** The MIME types of images that it refuses. */
  refusedImages?: readonly string[];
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
  },
  anthropic: {
    ...GENERIC,
    host: /^api\.anthropic\.com$/,
    opaque: [],
    callId: /^[\w-]+$/,
    blankIsEmptyObject: true,
    schemas: "full",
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
  },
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
  "llama.cpp": { ...GENERIC, opaque: ["reasoning_content"], noText: "" },
  "workers-ai": {
    ...GENERIC,
    host: /^api\.cloudflare\.com$/,
    opaque: ["reasoning_content", "reasoning"],
    noText: "",
    schemas: "workers-ai",
  },
} satisfies Record<string, Quirks>;

export type Provider = keyof typeof PROVIDERS;

export const PROVIDER_NAMES = Object.keys(PROVIDERS) as Provider[];

/** What goes by the model's name, at a provider that serves the models of many makers. */
const MODEL_QUIRKS: readonly { at: readonly Provider[]; model: RegExp; change: Partial<Quirks> }[] = [
  { at: ["generic", "openrouter"], model: /\bgemini\b/i, change: { schemas: "gemini" } },
  { at: ["generic"], model: /(^|\/)@(cf|hf)\//, change: PROVIDERS["workers-ai"] },
];

/** What to change when a refusal names a field that was sent, as a gateway to an unknown provider may. */
const CORRECTIONS: readonly { complaint: RegExp; sent(quirks: Quirks): boolean; change: Partial<Quirks> }[] =
  [
    {
      complaint: /max_tokens.*max_completion_tokens/s,
      sent: ({ limitField }) => limitField === "max_tokens",
      change: { limitField: "max_completion_tokens" },
    },
    {
      complaint: /stream_options|include_usage/,
      sent: ({ askForUsage }) => askForUsage,
      change: { askForUsage: false },
    },
    {
      complaint: /set reasoning_effort to 'none'/,
      sent: ({ toolsWithoutReasoning }) => toolsWithoutReasoning === undefined,
      change: { toolsWithoutReasoning: true },
    },
    {
      complaint: /reasoning_effort/,
      sent: ({ toolsWithoutReasoning }) => toolsWithoutReasoning === true,
      change: { toolsWithoutReasoning: false },
    },
    {
      complaint: /function_declarations|functionDeclaration/,
      sent: ({ schemas }) => schemas !== "gemini",
      change: { schemas: "gemini" },
    },
    {
      complaint: /v1\/responses/,
      sent: ({ responses }) => responses === undefined,
      change: { responses: true },
    },
    {
      // The second is what another organization's key gets for reasoning from an earlier step.
      complaint:
        /^(?=.*(reasoning|extra_content))(?=.*(unsupported|unknown|not (permitted|allowed)))|encrypted.content/is,
      sent: ({ opaque }) => opaque.length > 0,
      change: { opaque: [] },
    },
  ];

export function quirksOf(baseUrl: string, given: Provider | undefined, model: string): Quirks {
  const { host } = new URL(baseUrl);
  const provider = given ?? PROVIDER_NAMES.find((name) => PROVIDERS[name].host?.test(host)) ?? "generic";
  const byModel = MODEL_QUIRKS.find((rule) => rule.at.includes(provider) && rule.model.test(model));
  return { ...PROVIDERS[provider], ...byModel?.change };
}

export function corrected(quirks: Quirks, status: number, refusal: string): Quirks | undefined {
  // A gateway may pass on only chat completions.
  if (quirks.responses && [404, 405].includes(status)) return { ...quirks, responses: false, opaque: [] };
  if (![400, 422].includes(status)) return undefined;
  const found = CORRECTIONS.find(({ complaint, sent }) => sent(quirks) && complaint.test(refusal));
  return found && { ...quirks, ...found.change };
}
