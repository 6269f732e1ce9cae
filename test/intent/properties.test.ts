import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkSkill, describeDiagnostics } from "../../src/intent/script/check.ts";
import { print } from "../../src/intent/script/printer.ts";
import { SEND_NOTE, skillWith } from "../support/skills.ts";

const seed = 8;
const lines = (each, maxLength = 3) => fc.array(each, { maxLength }).map((all) => all.join("\n"));
const joined = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part)))
    .map((all) => all.join(""));
const pick = fc.constantFrom;

const awkward = pick(...'"\\#§ =<>()[],\n\t\u00a0\u2028“', "end", "none", "{prose}", "e\u0301", "\ud800");
const text = fc
  .string({
    unit: fc.oneof(awkward, fc.string({ unit: "binary", minLength: 1, maxLength: 1 })),
    maxLength: 12,
  })
  .map((each) => JSON.stringify(each).replace("\u00a0", "\\u00a0"));
const slot = pick("slot.who", "slot.étape");
const condition = fc.oneof(
  pick("unknown", "otherwise", "verb=find", "verb != x:own", "confidence>=.5", "slot.count<3", "slot.mode=b"),
  joined(slot, "=", text),
);
const { procedure } = fc.letrec((tie) => ({
  procedure: lines(
    fc.oneof(
      { maxDepth: 4 },
      joined("prompt\nuser=", text, "\nsystem=", text, "\n", text, "\nend"),
      joined(
        "resolve ",
        slot,
        " <- cortex.",
        pick("find", "resolve", "context"),
        "(",
        fc.oneof(text, slot),
        ", tags=[",
        text,
        "])",
      ),
      joined("unknown ", slot, "\nreason=", text, "\nend"),
      joined(
        "clarify ",
        slot,
        "\noptions=",
        text,
        " ",
        text,
        "\n",
        pick("required", "required=false", ""),
        "\nend",
      ),
      joined("on ", condition, "\n", tie("procedure"), pick("", "\nkind=code"), "\nend"),
    ),
  ),
}));
const skills = fc
  .record({
    SKILL: joined(
      "id=a\nversion=1\ndisplay=",
      text,
      "\nnote=",
      pick("", 'a "b" c#d'),
      "\nmcl.verbs=",
      pick("", "find, build", '"x:a"'),
    ),
    INPUTS: joined(
      "slot who: string\nhint=",
      text,
      "\nslot étape: Step[]\ndefault=",
      text,
      "\nslot count: uint\nslot mode: enum<a|b>",
    ),
    CORTEX: joined("reads=", pick("", "FACT goal"), "\ntags=", text),
    TOOLS: lines(pick("matrix://tool/builtin/remember@1", "matrix://tool/mcp/a/b@sha256:ab\noptional")),
    PROCEDURE: procedure,
    FAILURE_MODES: fc.oneof(
      pick("timeout", "none:\nreason=timeout"),
      joined("lost\nreason=timeout\nsuggest=", text),
    ),
  })
  .map(skillWith);

function expectRoundTrip({ skill, tree }) {
  const printed = print(tree);
  const again = checkSkill(printed);
  expect(describeDiagnostics(again.faults ?? [])).toBe("");
  expect(again.skill).toEqual(skill);
  expect(print(again.tree)).toBe(printed);
}

test("printing and parsing a skill keeps its hash and its meaning", async () => {
  const property = fc.property(skills, (source) => {
    const checked = checkSkill(source);
    expect(describeDiagnostics(checked.faults ?? [])).toBe("");
    expectRoundTrip(checked);
  });
  await fc.assert(property, { seed, numRuns: 300 });
});

test("mutated text gives a tree or located errors", async () => {
  const inserted = fc.oneof(
    awkward,
    fc.string({ maxLength: 3 }),
    pick("", "\nend\n", "\non unknown\n", "\n§HASH\n", "\r"),
  );
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat(5000)), fc.nat(12), inserted), {
    minLength: 1,
    maxLength: 3,
  });
  const seen = { trees: 0, errors: 0 };
  const property = fc.property(fc.oneof(fc.constant(SEND_NOTE), skills), edits, (clean, changes) => {
    const source = changes.reduce((whole, [place, cut, put]) => {
      const at = place % whole.length;
      return whole.slice(0, at) + put + whole.slice(at + cut);
    }, clean);
    const checked = checkSkill(source);
    seen[checked.tree ? "trees" : "errors"]++;
    if (checked.tree) return expectRoundTrip(checked);
    const all = source.split(/\r\n?|\n/);
    expect(checked.faults).not.toEqual([]);
    for (const { line, column, fix } of checked.faults) {
      expect(column).toBeGreaterThan(0);
      expect(column).toBeLessThanOrEqual(all[line - 1].length + 1);
      expect(fix).not.toBe("");
    }
  });
  await fc.assert(property, { seed, numRuns: 2000 });
  expect(Math.min(seen.trees, seen.errors)).toBeGreaterThan(50);
});

// Anything quadratic in one line would take minutes over these.
test("a line of 200,000 characters does not hang, wherever it stands", () => {
  const starts = [
    "id=",
    "hint=",
    "default=",
    "reads=",
    "max=",
    "slot copies: enum<",
    "matrix://tool",
    "on slot.tone=",
    'system="',
    "near=",
    "bounced",
  ];
  for (const start of starts)
    for (const unit of ["a", " ", "1", "@1", "{a", "a|", "\\n", "[", "a "]) {
      const source = SEND_NOTE.replace(
        start.replace("enum<", ""),
        `${start}${unit.repeat(200_000 / unit.length)}!`,
      );
      const { skill, faults } = checkSkill(source);
      expect(skill?.hash ?? faults[0].rule).toEqual(expect.any(String));
    }
});
