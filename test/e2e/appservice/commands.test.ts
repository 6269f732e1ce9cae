import { afterAll, describe, expect, test } from "vitest";
import { ask, eventually, mention, newOwner } from "../../support/household.ts";
import { startMatrix } from "../../support/matrix.ts";
import { outline, step } from "../../support/outlines.ts";
import { planUser, scriptPlan } from "../../support/plans.ts";
import { never } from "../../support/scripted-model.ts";

const matrix = await startMatrix();
const { model } = matrix.dormouse;
afterAll(() => matrix.stop());

const FOR_THE_OWNER_ANYWHERE =
  "bring compact cron interrupt model new share status stop stop_all transcribe undo unshare".split(" ");

/** An owner who has a private word in every place that a command can show. */
async function ownerWithSecrets() {
  const owner = await newOwner(matrix, {
    agents: { assistant: { guests: ["*:localhost"] } },
    models: { secretmodel: { id: "scripted" } },
    commands: { secretcommand: "secret prompt" },
    schedules: { secretjob: { text: "secret errand", every: "1d", conversation: "jobs" } },
    webhooks: { secrethook: { prompt: "secret hook" } },
  });
  await owner.api.store("The secret is under the mat");
  await owner.api.use("file_write", { path: "secret.md", content: "secret" });
  model.on("secret errand", never);
  await owner.api.ok("POST", "/api/schedules/secretjob/run");
  const { commands } = await owner.api.ok("GET", "/api/commands");
  return { owner, names: commands.map(({ name }) => name).filter((name) => name !== "secretcommand") };
}

const answer = async (...args) => (await ask(...args)).text;

describe.concurrent("commands on Matrix", () => {
  test("show the owner's things in a private room, and have buttons", async () => {
    const { owner } = await ownerWithSecrets();
    for (const [typed, expected] of [
      ["!HELP", "secretcommand"],
      ["!memory", "under the mat"],
      ["!files", "secret.md"],
      ["!cron", "secret errand"],
      ["!config show commands", "secret prompt"],
      ["!webhooks", "secrethook"],
      ["!model", "secretmodel"],
      ["!timezone lisbon", "Europe/Lisbon"],
      ["!heartbeat", "is off"],
      ["!secretcommand", "Echo: secret prompt"],
      ["!statsu", "Did you mean !status? !help lists"],
      ["!help cron", "`!cron [remind"],
      ["say /help", "Echo: say /help"],
      ["!status", "🛑 Stop schedule:secretjob"],
    ])
      expect(await answer(owner, owner.dm, typed)).toContain(expected);

    const { event_id } = (await owner.fromAgents(owner.dm)).at(-1);
    await owner.call("PUT", `rooms/${owner.dm}/send/m.reaction/press`, {
      "m.relates_to": { rel_type: "m.annotation", event_id, key: "🛑" },
    });
    await eventually(async () => expect((await owner.replies(owner.dm)).at(-1)).toContain("Stopped 1 run"));

    await owner.say(owner.dm, "!session @trip plan Porto");
    await eventually(async () =>
      expect((await owner.replies(owner.dm)).join()).toContain("Echo: plan Porto"),
    );
    await owner.say(owner.dm, "@trip and Braga");
    await eventually(async () => expect((await owner.replies(owner.dm)).join()).toContain("Echo: and Braga"));
  }, 240_000);

  test("accept a plan by its button, and keep it out of a shared room", async () => {
    const owner = await newOwner(matrix);
    const user = await planUser(owner.api, undefined, { tools: [] });
    const script = scriptPlan(model, { plan: outline(step("secret")) });
    const room = await owner.roomWith(["assistant"], [await matrix.newPerson()]);
    await owner.say(owner.dm, `!plan new ${script.prose}`);
    const proposal = await eventually(async () => {
      const last = (await owner.fromAgents(owner.dm)).at(-1);
      expect(last.content.body).toContain("1️⃣ Accept");
      return last;
    });
    const [{ id }] = (await user.ok("GET", "/api/plans")).plans;
    expect(await answer(owner, room, `!plan show ${id}`)).toContain("send !plan to me in private");
    const use = `use core_execute {"plan":"${id}","request":"Otherwise"}`;
    expect(await answer(owner, room, use, mention(owner.ids.assistant))).toContain("no tool named");

    await owner.call("PUT", `rooms/${owner.dm}/send/m.reaction/accept`, {
      "m.relates_to": { rel_type: "m.annotation", event_id: proposal.event_id, key: "1️⃣" },
    });
    await eventually(async () => expect((await owner.replies(owner.dm)).at(-1)).toContain("Did: Do secret."));
  }, 240_000);

  test("show nothing private in a shared room", async () => {
    const { owner, names } = await ownerWithSecrets();
    const room = await owner.roomWith(["assistant"], [await matrix.newPerson()]);
    // It goes last, so that the job is running for the others.
    for (const name of [...names.filter((name) => name !== "stop_all"), "stop_all"]) {
      const text = await answer(owner, room, `!${name}`);
      const isPrivate = name !== "help" && !FOR_THE_OWNER_ANYWHERE.includes(name);
      expect([name, text.includes("to me in private")]).toEqual([name, isPrivate]);
    }
    expect((await owner.replies(room)).join()).not.toMatch(/secret/i);
    expect(await answer(owner, room, "!secretcommand")).toContain("to me in private");
    expect(await answer(owner, room, "!cron run secretjob")).toContain("no schedule");
  }, 240_000);

  test("are refused to a guest, who can only ask for help", async () => {
    const { owner, names } = await ownerWithSecrets();
    const guest = await matrix.newPerson();
    const room = await owner.roomWith(["assistant"], [guest]);
    const agent = mention(owner.ids.assistant);
    // An answer to this one would tell the guest that the owner has such a command.
    await guest.say(room, "!secretcommand");
    expect((await answer(guest, room, "!help", agent)).match(/`[!/]\w+/g)).toEqual(["`!help", "`!link"]);
    for (const name of names.filter((name) => !["help", "link"].includes(name)))
      expect(await answer(guest, room, `!${name}`, agent)).toBe(`Only my owner can use !${name}.`);
    expect((await guest.replies(room)).join()).not.toMatch(/secret/i);
    expect((await owner.api.ok("GET", "/api/schedules")).running).toHaveLength(1);
  }, 240_000);
});
