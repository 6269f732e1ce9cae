import { describe, expect, test } from "vitest";
import { checkSkill, describeDiagnostics, MAX_SKILL_BYTES } from "../../src/intent/script/check.ts";
import { SEND_NOTE, skillWith } from "../support/skills.ts";

function skillOf(source) {
  const { skill, faults = [] } = checkSkill(source);
  expect(describeDiagnostics(faults)).toBe("");
  return skill;
}

function edited(old, replacement) {
  expect(SEND_NOTE).toContain(old);
  return SEND_NOTE.replace(old, () => replacement);
}

/** Each fault's rule, and the text of its line from its column on. */
function faultsOf(source) {
  const lines = source.split("\n");
  return (checkSkill(source).faults ?? []).map(({ rule, line, column, fix }) => ({
    rule,
    at: lines[line - 1].slice(column - 1),
    fix,
  }));
}

test("a skill is read into typed values", () => {
  expect(skillOf(SEND_NOTE)).toMatchObject({
    hash: expect.stringMatching(/^[\da-f]{64}$/),
    id: "send-note",
    verbs: ["deliver", "x:forward"],
    reads: ["fact", "preference"],
    inputs: [
      { name: "recipient", required: true, type: { name: "Contact", list: false } },
      { name: "tone", required: false, default: "warm", type: { members: ["warm", "formal"] } },
      { name: "copies", max: 2, type: { name: "string", list: true } },
    ],
    tools: [{ path: "tool/mcp/mail/send", version: "1.4.0", optional: false }],
    procedure: [
      {
        condition: { test: "verb", value: "deliver" },
        kind: "write",
        outputs: 1,
        body: [
          { do: "prompt", user: "{prose}\n{cortex.bundle}" },
          { do: "resolve", through: "find", type: "fact", near: "{slot.recipient.prose}", limit: 3 },
          { do: "unknown", severity: "blocking" },
          { do: "on", condition: { test: "slot", slot: "tone" } },
        ],
      },
      { body: [{ do: "clarify", prompt: "Who is it for?", required: true }] },
    ],
    failureModes: [{ name: "bounced", action: "retry", reason: "tool_failure" }],
  });
});

describe("an error gives its rule, its place and what to write", () => {
  test.each(["SKILL", "INPUTS", "CORTEX", "TOOLS", "SUB_SKILLS", "PROCEDURE", "OUTPUTS", "FAILURE_MODES"])(
    "V1 without %s",
    (name) => {
      const source = skillWith().replace(new RegExp(`§${name}\n[^§]*`), "");
      expect(checkSkill(source).faults).toMatchObject([
        { rule: "V1", line: 1, message: `The section §${name} is missing.` },
      ]);
    },
  );

  test.each([
    ["V1", "§OUTPUTS", "§TOOLS\n§OUTPUTS", "§TOOLS", "Join"],
    ["V2", "deliver x:", "delivre x:", "delivre x:forward", "Write deliver."],
    ["V2", "verb=deliver", "verb=shout", "shout", "x:"],
    ["V3", "default=warm", "default=cold", "cold", "warm, formal"],
    ["V3", "slot.tone=formal", "slot.tone=fromal", "fromal", "Write formal."],
    ["V3", "slot copies: string[]", "slot copies: enum<a|b>[]\n  default=a c", "a c", "a, b"],
    ["V3", "clarify slot.recipient", "clarify slot.tone\n    options=warm rude", "rude", "warm, formal"],
    ["V4", "slot copies", "slot tone", "tone: string[]", "another name"],
    ["V4", "§FAILURE_MODES", "slot receipt: bool\n§FAILURE_MODES", "receipt: bool", "another name"],
    ["V5", "resolve slot.recipient", "resolve slot.receipt", "slot.receipt <-", ""],
    ["V6", "unknown slot.recipient", "unknown slot.recipent", "slot.recipent", "Write slot.recipient."],
    ["V6", "clarify slot.recipient", "clarify slot.day", "slot.day", "§INPUTS"],
    ["V7", '    system="Draft the note for {slot.recipient}."\n', "", "prompt", "system="],
    ["V7", '    user="{prose}\\n{cortex.bundle}"\n', "", "prompt", "user="],
    ["V8", "reason=tool_failure", "reason=bad_luck", "bad_luck", "unknown_information"],
    ["V8", "  reason=tool_failure\n", "", "bounced", "reason="],
    ["V9", "research-brief@1.0.0", "research-brief", "matrix://skill/", "@"],
    ["V10", "send@1.4.0", "send", "matrix://tool/", "@"],
    ["V10", "send@1.4.0", "send@latest", "matrix://tool/", "@"],
    ["V10", "send@1.4.0", "send@1.x", "matrix://tool/", "@"],
    ["V10", "send@1.4.0", "send@^1.4", "matrix://tool/", "@"],
    ["V10", "matrix://tool", "https://tool", "https://", "matrix://"],
    ["V11", "kind=write", "kind=dream", "dream", "hard_reason"],
    ...["0", "-1", "1.5", "many"].map((count) => [
      "V12",
      "cardinality=1",
      `cardinality=${count}`,
      count,
      "=1",
    ]),
    ["limit", "Writes a short note, and sends it.", "é".repeat(281), '"é', "280"],
    ["value", "id=send-note\n", "", "§SKILL", "id="],
    ["value", "mcl.verbs", "mcl.verb", "mcl.verb=", "Write mcl.verbs."],
    ["value", "severity=", "sevrity=", "sevrity", "Write severity."],
    ["value", "  optional", "  optional\n  required", "required", "Keep one"],
    ["value", "reads=Fact", "reads=Rumour", "Rumour", "identity"],
    ["value", ": Contact", ": int", "int", "Write uint."],
    ["value", "max=2", "max=1\n  default=a b", "a b", "raise max"],
    ["value", "<0.75", "<75", "75", "0 to 1"],
    ["value", "verb=deliver", "verb<deliver", "<deliver", "= or !="],
    ["value", "{prose}", "{porse}", '"{porse}', "Write {prose}."],
    ["value", "for {slot.recipient}", "for {slot.nobody}", '"Draft', "§INPUTS"],
    ["value", "kind=write", "fail=lost", "lost", "§FAILURE_MODES"],
    ["syntax", 'a note"', "a note", '"Send a note', 'End it with "'],
    ["syntax", '"Send a note"', "“Send a note”", "“Send", "straight"],
    ["syntax", '"Send a note"', '"Send a "note"', 'note"', '\\"'],
    ["syntax", "Nobody was", "C:\\dir was", "\\dir", "backslash"],
    ["syntax", "slot tone:", "slot tone", "enum<", "slot name: Type"],
    ["syntax", "on verb=deliver", "on verb", "", "verb=find"],
    ["syntax", "limit=3)", "limit=3", "", "cortex.find("],
    ["syntax", 'bundle}"\n  end', 'bundle}"', "prompt", "Write end"],
    ["syntax", "hard_reason\n  end", "hard_reason", "on slot.tone", "Write end"],
    ["syntax", "§OUTPUTS", "end\n§OUTPUTS", "end", "Remove"],
    ["syntax", "§OUTPUTS", "§NOTES\nany words\n§OUTPUTS", "§NOTES", "one of SKILL"],
  ])("%s: %j, case %#", (rule, old, replacement, at, fix) => {
    const faults = faultsOf(edited(old, replacement));
    expect(faults).toEqual([{ rule, at: expect.any(String), fix: expect.stringContaining(fix) }]);
    expect(faults[0].at.slice(0, at.length || undefined)).toBe(at);
  });

  test("all errors come together, from the top down, and a broken line hides none", () => {
    const source = edited("reason=tool_failure", "reason=luck")
      .replace("kind=write", "kind=dream")
      .replace('a note"', "a note")
      .replace("@1.4.0", "")
      .replace("default=warm", "default=cold");
    expect(faultsOf(source).map(({ rule }) => rule)).toEqual(["syntax", "V3", "V10", "V11", "V8"]);
  });
});

describe("the hash", () => {
  const { hash } = checkSkill(SEND_NOTE).skill;

  test.each([
    ["a byte order mark", `\ufeff${SEND_NOTE}`],
    ["CRLF", SEND_NOTE.replaceAll("\n", "\r\n")],
    ["CR", SEND_NOTE.replaceAll("\n", "\r")],
    ["trailing spaces", SEND_NOTE.replaceAll("\n", " \t\n")],
    ["blank lines", `\n${SEND_NOTE.replaceAll("\n", "\n\n  \n")}`],
    ["no last line feed", SEND_NOTE.trimEnd()],
    ["tabs", SEND_NOTE.replaceAll("  ", "\t")],
    ["no-break spaces", SEND_NOTE.replaceAll(" ", "\u00a0")],
    ["comments", `# A "note\n${SEND_NOTE.replaceAll("\n", ' # end "\n')}`],
    ["a HASH section", `${SEND_NOTE}§HASH\nv=1\ndigest=stale\nanything`],
    ["sections in another order", SEND_NOTE.split(/(?=§)/).reverse().join("")],
    ["keys in another order", edited("id=send-note\nversion=1.2.0", "version=1.2.0\nid=send-note")],
    ["memory types in another case", SEND_NOTE.replaceAll("Fact", "FACT")],
    ["other quoting", edited('"Send a note"', "Send a  note").replace("kind=write", 'kind = "write"')],
    ["a list in brackets", edited("Fact Preference", "[Fact, Preference]")],
    ["a string in two lines", edited("{prose}\\n", '{prose}"\n      "')],
    [
      "spaces in a condition and a type",
      edited("verb=deliver", "verb == deliver").replace("warm|", " warm | "),
    ],
  ])("is the same with %s", (_name, source) => expect(skillOf(source).hash).toBe(hash));

  test("is the same however an accent is composed", () => {
    const accented = edited("Nobody", "Personne n'a été");
    expect(skillOf(accented.normalize("NFD")).hash).toBe(skillOf(accented).hash);
  });

  test.each([
    ["Draft the note", "Draft the  note"],
    ["Nobody was named", "Nobody was named # yet"],
    ["1.4.0", "1.4.1"],
    ["<0.75", "<=0.75"],
    ["limit=3", "limit=4"],
    ["  optional", "  required"],
    ["seedable", "strict"],
    ["string[]", "string"],
    ["near=slot.recipient.prose", 'near="slot.recipient.prose"'],
    ["  end\nend\non confidence<0.75", "  end\non confidence<0.75", "§OUTPUTS", "end\n§OUTPUTS"],
  ])("changes when %j becomes %j", (old, replacement, more = "", to = "") => {
    expect(skillOf(edited(old, replacement).replace(more, to)).hash).not.toBe(hash);
  });
});

test.each([
  ["tags=post\n", ""],
  ['  suggest="Check the address"\n', ""],
  ["author=Dormouse", "author=did:key:z6Mk#main\nlicense=MIT"],
  ["x:forward", "x:post.forward"],
  ["matrix://skill/research-brief@1.0.0", ""],
  ["@1.4.0", "@sha256:0a1b2c"],
  ["@1.4.0", "@v2-beta.1\n  optional"],
  ["Draft the note", 'Answer as {\\"price\\": {price}}'],
  ["on confidence<0.75", "on unknown"],
  ["cortex.find(type=Fact, near=slot.recipient.prose, limit=3)", "cortex.resolve(slot.recipient.prose)"],
  ["cortex.find(type=Fact, near=slot.recipient.prose, limit=3)", "cortex.context(verb=deliver)"],
  ["cortex.find(type=Fact, near=slot.recipient.prose, limit=3)", "cortex.context()"],
  ["type=Fact", 'type="fact", tags=[post, "old friends"]'],
  ["slot copies: string[]", "slot receipt: iso8601\n  default=2027-01-31\nslot n: uint\n  default=0"],
])("%j may be written %j", (old, replacement) => {
  expect(skillOf(edited(old, replacement)).id).toBe("send-note");
});

describe("limits", () => {
  const nested = (depth) => skillWith({ PROCEDURE: "on unknown\n".repeat(depth) + "end\n".repeat(depth) });

  test("blocks nest 16 deep", () => {
    skillOf(nested(16));
    for (const depth of [17, 10_000])
      expect(checkSkill(nested(depth)).faults).toMatchObject([{ rule: "limit", line: 30 }]);
  });

  test("a file has at most 256 KB", () => {
    const padded = (bytes) => `${SEND_NOTE}#${"x".repeat(bytes - Buffer.byteLength(SEND_NOTE) - 1)}`;
    skillOf(padded(MAX_SKILL_BYTES));
    expect(describeDiagnostics(checkSkill(padded(MAX_SKILL_BYTES + 1)).faults)).toContain("at most 256 KB");
  });

  test("checking stops at 100 errors, and says so", () => {
    const { faults } = checkSkill(skillWith({ PROCEDURE: "what\n".repeat(5000) }));
    expect(faults).toHaveLength(101);
    expect(faults.at(-1).message).toContain("stops at 100");
  });
});
