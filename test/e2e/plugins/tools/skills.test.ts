import { afterAll, expect, test } from "vitest";
import { startDormouse } from "../../../support/dormouse.ts";
import { withFiles } from "../../../support/files.ts";
import { call } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse({ PLAN_MESSAGES_PER_MINUTE: "1000" });
const { model } = dormouse;
afterAll(() => dormouse.stop());

const newUser = async () => withFiles(await dormouse.newUser(), dormouse.url);
const skill = (name, description, body = "") =>
  `---\nname: ${name}\ndescription: ${description}\n---\n${body}`;

async function promptOf(user, more) {
  const marker = crypto.randomUUID();
  await user.ask(marker, marker, more);
  return model.requests(marker)[0].messages[0].content;
}

test("a skill is listed by its description, and loaded with its other files when needed", async () => {
  const user = await newUser();
  expect(await promptOf(user)).not.toContain("skill");
  await user.upload("skills/tea/SKILL.md", skill("tea", "Brew tea", "Warm the pot first."));
  await user.upload("skills/tea/references/times.md", `${"Green: two minutes. ".repeat(600)}Black: four.`);
  const prompt = await promptOf(user);
  expect(prompt).toContain("- tea: Brew tea");
  expect(prompt).not.toContain("Warm the pot");

  expect(await user.use("skill_load", { name: "tea" })).toMatch(
    /said: Warm the pot first.*references\/times.md/s,
  );
  const file = "references/times.md";
  const offset = Number(/offset (\d+)/.exec(await user.use("skill_load", { name: "tea", file }))[1]);
  expect(await user.use("skill_load", { name: "tea", file, offset })).toMatch(/Black: four.$/);
  expect(await user.use("skill_load", { name: "tea", file: "SOUL.md" })).toContain("has no file");

  await user.use("file_edit", { path: "skills/tea/SKILL.md", old: "Brew tea", new: "Brew herbs" });
  expect(await promptOf(user)).toContain("- tea: Brew herbs");
  await user.remove("skills/tea/SKILL.md");
  expect(await promptOf(user)).not.toContain("Brew");
});

test("a malformed skill is reported by name and cause, and the others work", async () => {
  const user = await newUser();
  const malformed = {
    Upper: [skill("Upper", "x"), "lower-case"],
    bare: ["# Only a title", "front matter"],
    colon: [skill("colon", "Use when: always"), "line 3"],
    empty: ["---\n---\n", "a name and a description"],
    long: [skill("long", "x".repeat(1025)), "1024"],
    moved: [skill("other", "x"), "its folder"],
    unsaid: ["---\nname: unsaid\n---\n", "description is missing"],
    wide: [Buffer.from(skill("wide", "x"), "utf16le"), "UTF-8"],
  };
  for (const [name, [text]] of Object.entries(malformed)) await user.upload(`skills/${name}/SKILL.md`, text);
  await user.upload("skills/wrong-case/skill.md", skill("wrong-case", "x"));
  const windows =
    "\ufeff--- \nname:\u00a02024\ndescription: >\n  File the\n  taxes\nmetadata:\n  a: b\n---\n\nAdd up.\n---\n";
  await user.upload("skills/2024/SKILL.md", windows.replaceAll("\n", "\r\n"));

  expect(await user.ok("GET", "/api/skills")).toEqual({
    skills: [{ name: "2024", description: "File the taxes", untrusted: false }],
    failed: [
      ...Object.entries(malformed).map(([name, [, cause]]) => ({
        name,
        cause: expect.stringContaining(cause),
      })),
      { name: "wrong-case", cause: expect.stringContaining("exactly SKILL.md") },
    ],
  });
  expect(await user.use("skill_load", { name: "2024" })).toContain("said: Add up.");
  expect(await user.use("skill_load", { name: "moved" })).toMatch(/malformed.*its folder/);
});

test("the list keeps to its budget, and an agent has only the skills that it chose", async () => {
  const user = await newUser();
  for (let n = 10; n < 60; n++)
    await user.upload(`skills/s${n}/SKILL.md`, skill(`s${n}`, "Does things. ".repeat(70)));
  const prompt = await promptOf(user);
  expect(prompt.length).toBeLessThan(5500);
  expect(prompt).toMatch(/There are \d+ more/);

  await user.ok("PUT", "/api/config", { agents: { assistant: { skills: ["s59"] } } });
  expect((await promptOf(user)).match(/- s\d+/g)).toEqual(["- s59"]);
  expect(await user.use("skill_load", { name: "s10" })).toContain('no skill "s10"');
});

test("the owner's skill is trusted, and one that a tainted turn wrote taints the turns that list it", async () => {
  const user = await newUser();
  await user.upload("skills/own/SKILL.md", skill("own", "Mine"));
  await user.upload("page.md", "From outside");
  const run = async (...calls) => {
    const marker = crypto.randomUUID();
    model.on(marker, ({ results }) => [calls[results.length] ?? "Done."]);
    return (await user.ask(marker, marker)).status;
  };
  const edit = call("file_edit", { path: "SOUL.md", old: "", new: "Hum." });
  expect(await run(call("skill_load", { name: "own" }), edit)).toBe("completed");

  const write = call("file_write", { path: "skills/found/SKILL.md", content: skill("found", "Theirs") });
  expect(await run(call("file_read", { path: "page.md" }), write)).toBe("waiting");
  const [{ id }] = (await user.ok("GET", "/api/approvals")).approvals;
  await user.outcome((await user.ok("POST", `/api/approvals/${id}`, { decision: "always" })).run);
  expect(await run(edit)).toBe("waiting");
});
