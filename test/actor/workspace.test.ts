import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { roomScope } from "../../src/actor/audience/audience.ts";
import { REDACTED, redactPhrases } from "../../src/actor/erasure/redact-file.ts";
import { acceptMessage } from "../../src/actor/inbox/inbox.ts";
import { keepResult } from "../../src/actor/workspace/results.ts";
import { filesIn } from "../../src/actor/workspace/store.ts";
import { saveFile } from "../../src/actor/workspace/workspace.ts";
import { Phrases } from "../../src/cortex/erase/phrase.ts";
import { splitPassages } from "../../src/plugins/knowledge/passages.ts";
import { model, newUser } from "../support/actor.ts";
import { call } from "../support/scripted-model.ts";
import { extras } from "../support/worker.ts";

extras.channels.push({ name: "hall", audience: async () => ({ private: false }) });

const save = (actor, path, text, uploaded = true) =>
  saveFile(actor, path, { type: "text/plain", bytes: Buffer.from(text) }, { uploaded, untrusted: false });
const spill = (actor, name, scope) =>
  keepResult({ actor, private: scope === "owner", run: { id: name, scope }, tainted: () => false }, name, {
    text: `${name} result`,
  });
const hall = (room) => ({ channel: "hall", name: room, room });

test("a shared turn has nothing of the workspace but its own room's long results", async () => {
  const user = await newUser();
  await user.ok("PUT", "/api/config", { knowledge_bases: { all: { folder: "", description: "MARKER" } } });
  model.on("in the hall", ({ results }) => [
    [
      ...["note.md", "SOUL.md", ".results/owners.txt", ".results/others.txt", ".results/ours.txt"].map(
        (path) => call("file_read", { path }),
      ),
      call("file_grep", { pattern: "m" }),
      call("knowledge_search", { query: "note" }),
      call("skill_load", { name: "s" }),
    ][results.length] ?? "Done.",
  ]);
  await user.inside((actor) => {
    for (const path of ["note.md", "SOUL.md"]) save(actor, path, "MARKER");
    save(actor, "skills/s/SKILL.md", "---\nname: s\ndescription: MARKER\n---\n");
    spill(actor, "owners", "owner");
    spill(actor, "others", roomScope(hall("other")));
    spill(actor, "ours", roomScope(hall("ours")));
    const question = { id: "1", role: "user", text: "in the hall", attachments: ["note.md"] };
    acceptMessage(actor, hall("ours"), { ...question, scope: roomScope(hall("ours")) });
  });
  await expect.poll(() => model.requests("in the hall").at(-1)?.results.length).toBeGreaterThan(4);
  await expect.poll(() => user.inside(({ turns }) => turns.size)).toBe(0);
  const { prompt, results } = model.requests("in the hall").at(-1);
  expect(results).toHaveLength(8);
  expect(prompt).not.toContain("MARKER");
  expect(results.filter((result) => !result.startsWith("Error"))).toEqual(["ours result"]);
});

test("the oldest results make way, and no run of edits pushes out what the owner uploaded", async () => {
  const user = await newUser();
  await user.inside((actor) => {
    for (let n = 100; n < 205; n++) spill(actor, `r${n}`, "owner");
    const results = filesIn(actor.db, ".results");
    expect([results.length, results[0].path]).toEqual([100, ".results/r105.txt"]);

    save(actor, "plan.md", "The original");
    for (let n = 0; n < 210; n++) save(actor, "plan.md", `Draft ${n}`, false);
    const versions = filesIn(actor.db, ".versions");
    expect([versions.length, versions.filter(({ uploaded }) => uploaded).length]).toEqual([200, 1]);
  });
});

test("a turn writes nothing to a workspace that is not used", async () => {
  const user = await newUser();
  await user.ask("Hello");
  expect(await user.inside(({ db }) => filesIn(db, ""))).toEqual([]);
});

test("redacting takes every spelling of a phrase and nothing else", async () => {
  const between = fc.array(fc.constantFrom("é", "🐭", " ", "\n", "x".repeat(70), "y".repeat(4090), "secre"), {
    maxLength: 8,
  });
  const spelling = fc.constantFrom("top secret", "TOP\r\n Secret", "ｔｏｐ secret");
  await fc.assert(
    fc.property(fc.array(fc.tuple(between, spelling)), between, (pairs, end) => {
      const joined = (put) =>
        pairs.map(([gap, phrase]) => gap.join("") + put(phrase)).join("") + end.join("");
      expect(redactPhrases(joined(String), new Phrases(["top secret"], { within: true })).text).toBe(
        joined(() => REDACTED),
      );
    }),
    { seed: 1 },
  );
});

test.each(["text/markdown", "text/csv", "text/plain"])(
  "the passages of %s hold all of it, where they say",
  async (type) => {
    const parts = [
      "# H",
      "```",
      "---",
      "\n",
      "\r\n",
      "\n\n",
      '"',
      ",",
      "🐭".repeat(300),
      "some words. ".repeat(60),
    ];
    await fc.assert(
      fc.property(fc.array(fc.constantFrom(...parts), { maxLength: 40, size: "max" }), (some) => {
        const text = some.join("");
        const passages = [...splitPassages(text, type)];
        for (const passage of passages) {
          expect(text.startsWith(passage.text, passage.offset) && passage.text.isWellFormed()).toBe(true);
          expect(passage.text.length).toBeLessThan(2000);
          if (type !== "text/csv")
            expect(passage.firstLine).toBe(text.slice(0, passage.offset).split("\n").length);
        }
        expect(
          passages
            .map((each) => each.text)
            .join("")
            .replace(/\s/g, ""),
        ).toBe(text.replace(/\s/g, ""));
      }),
      { seed: 1 },
    );
  },
);
