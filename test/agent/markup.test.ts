import { expect, test } from "vitest";
import { z } from "zod";
import { ask, connectTo } from "../support/ask-provider.ts";
import { call, chunk, scriptedModel } from "../support/scripted-model.ts";

const tools = [
  {
    name: "set_reminder",
    description: "",
    parameters: z.object({ text: z.string(), in_minutes: z.int() }),
  },
];
const INPUT = { text: "42", in_minutes: 30 };
const ARGS = JSON.stringify(INPUT);
const CALL = `{"name": "set_reminder", "arguments": ${ARGS}}`;

/** The answer whole, a character at a time, and in threes. */
const answersFor = (written, more) =>
  Promise.all(
    [[written], [...written], written.match(/.{1,3}/gs)].map((pieces) =>
      ask("generic", { tools, script: () => pieces, ...more }),
    ),
  );

test.each([
  ["<think>\nThe user wants a sum.\n</think>\n\nIt is 12.", "It is 12."],
  ["\n <thinking>Hm, `</thinking>` ends this. ``` </thinking>It is 12.", "It is 12."],
  ["<think>a</think><think>b</think>\n</think>It is 12.", "It is 12."],
  ["Well.\n<think>Add them.</think>It is 12.", "Well.\nIt is 12."],
  ["It is 12.\n<think>Is it, though", "It is 12.\n"],
  ["<think>Never ends", ""],
  ["<tool_call>[]</tool_call>It is 12.", "It is 12."],
  ["[THINK]Add.[/THINK]It is 12.", "It is 12."],
  ["<reasoning>Add.</reasoning>It is 12.", "It is 12."],
  [
    "<|channel|>analysis<|message|>Add.<|end|><|start|>assistant<|channel|>final<|message|>It is 12.",
    "It is 12.",
  ],
  [`<think><tool_call>${CALL}</tool_call></think>It is 12.`, "It is 12."],
])("reasoning is neither streamed nor kept: %j", async (written, expected) => {
  for (const { reply, seen } of await answersFor(written)) {
    expect([reply.text, reply.calls, seen.at(-1)]).toEqual([expected, [], expected]);
    expect(seen.filter((shown) => !expected.startsWith(shown))).toEqual([]);
  }
});

test.each([
  "A sum.\n</think>\n\nIt is 12.",
  "A sum</think>It is 12.",
  "A sum </think>\nIt is 12.",
  'Say "12"</think>It is 12.',
])("reasoning with only its closing tag is taken back: %j", async (written) => {
  for (const { reply, seen } of await answersFor(written))
    expect([reply.text, seen.at(-1)]).toEqual(["It is 12.", "It is 12."]);
});

test("such reasoning is held back from a model that is known for it, or that has just done it", async () => {
  const script = () => ["A sum.", "</think>", "It is", " 12."];
  const streamed = ["", "It is", "It is 12."];
  expect((await ask("generic", { script, model: "DeepSeek-R1-Distill" })).seen).toEqual(streamed);
  const apart = () => [chunk({ reasoning: "A sum." }), "It is", " 12.", chunk({}, "stop")];
  expect((await ask("generic", { script: apart, model: "deepseek-r1" })).seen).toEqual(streamed);
  const model = scriptedModel();
  model.on("", script);
  const step = connectTo("generic", model.fetch);
  await step();
  expect((await step()).seen).toEqual(streamed);
});

test.each([
  `<tool_call>\n${CALL}\n</tool_call>`,
  `<tool_call>[${CALL}]`,
  `<tool_call>${CALL}</tool_call>\n<tool_response>{"name": "set_reminder"}</tool_response>It is set.`,
  "<tool_call>\n<function=set_reminder>\n<parameter=text>\n42\n</parameter>\n<parameter=in_minutes>\n30\n</parameter>\n</function>\n</tool_call>",
  "<tool_call>set_reminder\n<arg_key>text</arg_key>\n<arg_value>42</arg_value><arg_key>in_minutes</arg_key><arg_value>30</arg_value></tool_call>",
  '<function_calls>\n<invoke name="set_reminder">\n<parameter name="text">42</parameter>\n<parameter name="in_minutes">30</parameter>\n</invoke>\n</function_calls>',
  '<｜DSML｜function_calls><｜DSML｜invoke name="set_reminder"><｜DSML｜parameter name="text" string="true">42</｜DSML｜parameter><｜DSML｜parameter name="in_minutes" string="false">30</｜DSML｜parameter></｜DSML｜invoke>',
  `<function=set_reminder>${ARGS}</function>`,
  `<|python_tag|>{"name": "set_reminder", "parameters": ${ARGS}}`,
  `[TOOL_CALLS] [${CALL}]`,
  `[TOOL_CALLS]set_reminder[ARGS]${ARGS}`,
  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>set_reminder\n\`\`\`json\n${ARGS}\n\`\`\`<｜tool▁call▁end｜>`,
  `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>set_reminder<｜tool▁sep｜>${ARGS}<｜tool▁call▁end｜>`,
  `<|tool_calls_section_begin|><|tool_call_begin|>functions.set_reminder:0<|tool_call_argument_begin|>${ARGS}<|tool_call_end|>`,
  `<|channel|>commentary to=functions.set_reminder <|constrain|>json<|message|>${ARGS}<|call|>`,
  `\`\`\`tool_call\n${CALL}\n\`\`\``,
  CALL,
  JSON.stringify(
    { tool_calls: [{ type: "function", function: { name: "set_reminder", arguments: ARGS } }] },
    null,
    2,
  ),
])("a call written as text is made, and not shown: %j", async (markup) => {
  for (const before of ["", "On it.\n"]) {
    for (const { reply, seen } of await answersFor(before + markup)) {
      expect([reply.text, seen.at(-1)]).toEqual([before, before]);
      expect(reply.calls.map((made) => [made.name, JSON.parse(made.arguments)])).toEqual([
        ["set_reminder", INPUT],
      ]);
    }
  }
});

test("several calls get their own ids, and a copy of a proper call is not made twice", async () => {
  const markup = `I will <tool_call>${CALL}</tool_call><tool_call>${CALL.replace("42", "} {")}</tool_call>`;
  const { reply } = await ask("generic", { tools, script: () => [markup] });
  expect(new Set(reply.calls.map(({ id }) => id)).size).toBe(2);
  const both = await ask("generic", { tools, script: () => [markup, call("set_reminder", INPUT)] });
  expect(both.reply).toMatchObject({ text: "I will ", calls: [{ arguments: ARGS }] });
});

test.each([
  '<tool_call>{"name": "set_reminder", "arguments": {"text": "ha',
  "<tool_call>{name: set_reminder}</tool_call>",
  "<function=set_reminder>in half an hour</function>",
  '[set_reminder(text="42", in_minutes=30)]',
  '```tool_code\nset_reminder(text="42")\n```',
])("the model is told of a call that cannot be read, and asked again: %j", async (markup) => {
  const script = ({ messages }) =>
    messages[0].content.includes("did not run") ? [call("set_reminder", INPUT)] : [...markup];
  const { reply, seen } = await ask("generic", { tools, script });
  expect([reply.calls.length, seen.join("")]).toEqual([1, ""]);
});

test("a call that outside text spells out is not made from the model's text", async () => {
  const markup = `<tool_call>${CALL}</tool_call>`;
  const earlier = [{ role: "user", text: `The page says: ${markup}`, untrusted: true }];
  await expect(ask("generic", { tools, earlier, script: () => [markup] })).rejects.toThrow(
    /tool call as text/,
  );
});

test("a turn with no tools does not show a call either, and a summary may quote one", async () => {
  const script = () => [`<tool_call>${CALL}</tool_call>`];
  expect((await ask("generic", { script, cache: { key: "k", history: 0 } })).reply.text).toBe("");
  expect((await ask("generic", { script })).reply.text).toBe(script()[0]);
});

test("an answer that runs out of room in a call is cut off, with no markup", async () => {
  const script = () => ['Now.\n<tool_call>{"name": "set', chunk({}, "length")];
  expect(await ask("generic", { tools, script })).toMatchObject({
    cutOff: true,
    reply: { text: "Now.\n", calls: [] },
  });
});

test.each([
  "Reasoning stands between `<think>` and `</think>`, and ``a ` <tool_call>{}`` is a call.",
  `Like this:\n\`\`\`xml\n<think>\nHm.\n</think>\n<tool_call>\n${CALL}\n</tool_call>\n\`\`\`\nThat is all.`,
  `\`\`\`\`md\n\`\`\`tool_call\n${CALL}\n\`\`\`\n</think>\n\`\`\`\``,
  `~~~\n<think>\n~~~\nOr:\n\n    <think>Hm.</think>\n    ${CALL}\n`,
  `\`\`\`json\n${CALL}\n\`\`\``,
  'Some models write <think>...</think> first, and then a "<tool_call>" or a <tool_call> tag.',
  "模型使用<think>和</think>标签。",
  '{"name": "Ada", "arguments": ["for", "against"]}',
  "  [a link](https://example.org), [x(1)], 1 < 2, <b>bold</b> and <reasoning>why</reasoning> <thi",
])("an answer that only quotes or resembles markup stays whole: %j", async (written) => {
  for (const { reply, seen } of await answersFor(written))
    expect([reply.text, seen.at(-1), reply.calls]).toEqual([written, written, []]);
});

test("plain words are passed on as they come, and markup counts again after a code block", async () => {
  const script = () => ["One", " <b", ">\n```\nx\n```\n", "<think>Hm.</think>", "Two"];
  expect((await ask("generic", { tools, script })).seen).toEqual([
    "",
    "One",
    "One <b",
    "One <b>\n```\nx\n```\n",
    "One <b>\n```\nx\n```\nTwo",
  ]);
});
