// The markup that open models write around reasoning and tool calls. It shows when a server fails to parse it.

export type Marker = { text: string; onlyAt?: "answer start" | "line start" } & (
  | { kind: "thought"; closer: string }
  /** A `bare` one is plain JSON, and is a call only if it names a tool. */
  | { kind: "call"; bare?: boolean }
  /** The end of reasoning whose opening tag was in the prompt. */
  | { kind: "thought end" }
  | { kind: "noise" }
);

const THOUGHTS = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["<seed:think>", "</seed:think>"],
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
] as const;

const CALLS = [
  ...["<tool_call>", "<tool_calls>", "<toolcall>", "<TOOLCALL>", "<tool_use>", "<minimax:tool_call>"],
  ...["<function_call>", "<function_calls>", "<function=", "<invoke name="],
  ...["[TOOL_CALLS]", "[TOOL_REQUEST]", "<|python_tag|>", "<|tool_call", "<｜tool▁call", "<｜DSML｜"],
  ...["<|channel|>commentary to=", "<|channel|>analysis to="],
];

/** Where one begins with another, the longer comes first. */
export const MARKERS: readonly Marker[] = [
  // SmolLM2 writes this when it calls no tool.
  { kind: "noise", text: "<tool_call>[]</tool_call>" },
  ...THOUGHTS.flatMap(([text, closer]): Marker[] => [
    { kind: "thought", text, closer },
    { kind: "thought end", text: closer },
  ]),
  { kind: "thought", text: "<|channel|>analysis<|message|>", closer: "<|end|>" },
  // These can also be elements of a document that the user asked for.
  { kind: "thought", text: "<thought>", closer: "</thought>", onlyAt: "answer start" },
  { kind: "thought", text: "<reasoning>", closer: "</reasoning>", onlyAt: "answer start" },
  ...CALLS.map((text): Marker => ({ kind: "call", text })),
  ...["```tool_call", "```tool_code"].map((text): Marker => ({ kind: "call", text, onlyAt: "line start" })),
  ...["<|start|>assistant", "<|channel|>final<|message|>", "<|return|>"].map(
    (text): Marker => ({ kind: "noise", text }),
  ),
];

/** Finds a character with which any markup may begin. */
export const MARKER_START = /[<[{◁`]/;

/** How a call that is plain JSON begins, with its white space taken out. */
export const BARE_CALL_STARTS = [
  ...["name", "tool", "function", "tool_call", "tool_calls", "function_call", "arguments", "parameters"].map(
    (key) => `{"${key}":`,
  ),
  '{"type":"function"',
].flatMap((start) => [start, `[${start}`]);
