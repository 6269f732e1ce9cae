import { readFileSync } from "node:fs";
import { afterAll, describe, expect, test, vi } from "vitest";
import { dump, startDormouse } from "../../support/dormouse.ts";
import { never, refuse } from "../../support/scripted-model.ts";
import { serve } from "../../support/serve.ts";

const posted = [];
const site = await serve((request) => new Response(String(posted.push(request.url))));
const dormouse = await startDormouse({ FETCH_ALLOWED_ORIGINS: site.url, MODEL_OFFERED: "vendor/Big-1.5" });
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  site.stop();
});

const soon = (check) => vi.waitFor(check, { timeout: 45_000 });
const text = async (user, ...args) => (await user.ask(...args)).text;
const press = (user, { choices }, label) =>
  user.ask(choices.find((choice) => choice.label === label).command);
const modelOf = (marker) => model.requests(marker).at(-1).model;

/** Starts a turn that never ends, and waits until it is with the model. */
async function hanging(user, conversation) {
  const marker = `hang ${crypto.randomUUID()}`;
  model.on(marker, never);
  const run = await user.say(marker, conversation);
  await soon(() => expect(model.requests(marker)).toHaveLength(1));
  return run;
}

describe.concurrent("the command table", () => {
  test("answers every command while a turn is running, with no model call", async () => {
    const user = await dormouse.newUser();
    const run = await hanging(user);
    const listed = (await user.ok("GET", "/api/commands")).commands.map(({ name }) => name);
    const expected =
      "help status model memory forget cron tasks session sessions agents files usage approve deny timezone config diagnose new compact stop stop_all interrupt".split(
        " ",
      );
    expect(listed).toEqual(expect.arrayContaining(expected));
    const help = await text(user, "/help");
    for (const name of listed) expect(help).toContain(`\`/${name}`);

    for (const name of expected.slice(0, expected.indexOf("new"))) {
      const needsWords = ["forget", "session"].includes(name);
      const { status, text } = await user.ask(`!${name.toUpperCase()}`);
      expect([name, status]).toEqual([name, needsWords ? "failed" : "completed"]);
      if (needsWords) expect(text).toContain(`Use it like this: \`/${name} `);
    }
    expect((await user.ok("GET", "/api/conversations/main/messages")).open).toEqual([run]);
    expect((await user.ok("GET", "/api/usage")).usage.map(({ calls }) => calls)).toEqual([1]);
  });

  test("is in the docs, as is every section of the configuration", async () => {
    const user = await dormouse.newUser();
    const missing = (page, names) => {
      const table = readFileSync(`docs/reference/${page}.md`, "utf8")
        .match(/^\|.*?\|/gm)
        .join();
      return names.filter((name) => !new RegExp(`\`${name}[\` ]`).test(table));
    };
    const { commands } = await user.ok("GET", "/api/commands");
    expect(
      missing(
        "commands",
        commands.map(({ name }) => name),
      ),
    ).toEqual([]);
    expect(missing("configuration", Object.keys(await user.ok("GET", "/api/config")))).toEqual([]);
  });

  test.for([
    ["/hlep", "help"],
    ["!Statsu", "status"],
    ["/modle fast", "model"],
    ["/stopall", "stop_all"],
  ])("suggests the nearest command to %s", async ([typed, meant]) => {
    expect(await (await dormouse.newUser()).ask(typed)).toMatchObject({
      status: "failed",
      text: expect.stringContaining(`Did you mean /${meant}?`),
    });
  });

  test("takes a message that only starts like a command for a message", async () => {
    const user = await dormouse.newUser();
    for (const message of [
      "/etc/hosts is empty",
      "/tmp is full",
      "/help.txt",
      "/new/folder",
      "!!! urgent",
      "! now",
      "@nobody hello",
    ])
      expect(await text(user, message)).toBe(`Echo: ${message}`);
  });

  test("runs a command that is sent twice once, and keeps commands from the model and from recall", async () => {
    const user = await dormouse.newUser();
    const runs = [
      await user.say("/session quokka facts", "main", { id: "once" }),
      await user.say("/session quokka facts", "main", { id: "once" }),
    ];
    expect(runs[0]).toBe(runs[1]);
    await user.outcome(runs[0]);
    expect((await user.ok("GET", "/api/tasks")).tasks).toHaveLength(1);

    await user.ask("/memory wombat", "other");
    await user.ask("after a command", "other");
    expect(model.requests("after a command")[0].prompt).not.toMatch(/wombat|No memory has/);
    expect(await user.recall("wombat")).toEqual([]);
  });
});

describe.concurrent("stopping", () => {
  const endings = async (user, runs) =>
    (await Promise.all(runs.map(user.outcome))).map(({ status }) => status);

  test("/stop ends this conversation's answer and queue, and /stop_all the rest", async () => {
    const user = await dormouse.newUser();
    const here = [await hanging(user), await user.say("queued")];
    const elsewhere = await hanging(user, "other");
    expect(await text(user, "/stop")).toBe("Stopped 2 answers.");
    expect(await endings(user, here)).toEqual(["stopped", "stopped"]);
    expect(await text(user, "/status")).toContain("Elsewhere: 1 answer running");
    expect(await text(user, "/stop_all")).toBe("Stopped 1 answer.");
    expect(await endings(user, [elsewhere])).toEqual(["stopped"]);
    expect(await text(user, "/stop")).toBe("There is nothing to stop.");
  });

  test("/stop is understood as people type it, and never says that nothing is running while something is", async () => {
    const user = await dormouse.newUser();
    for (const typed of ["/Stop!", "！stop", "/stop ALL"]) {
      await hanging(user);
      expect(await text(user, "/stop it")).toContain("/stop alone stops the answer");
      expect(await text(user, typed)).toBe("Stopped 1 answer.");
    }
  });

  test("/status can cancel one waiting message, and /interrupt goes on to the next", async () => {
    const user = await dormouse.newUser();
    const runs = [await hanging(user), await user.say("first"), await user.say("second")];
    const status = await user.ask("/status");
    expect(status.text).toContain("answering, 2 messages waiting");
    await press(user, status, "Cancel waiting message 1");
    await user.ask("/interrupt do this instead");
    expect(await endings(user, runs)).toEqual(["stopped", "stopped", "completed"]);
    await soon(async () => expect((await user.transcript()).at(-1)).toBe("assistant: Echo: do this instead"));
  });
});

describe.concurrent("a conversation's history", () => {
  const said = (marker) => model.requests(marker)[0].talk.map(({ content }) => content);

  test("/compact puts a summary in its place, and /new drops both but keeps the transcript", async () => {
    const user = await dormouse.newUser();
    model.cheap.on("the heron opening", () => ["A heron came up."]);
    await user.ask("the heron opening");
    expect(await text(user, "/compact")).toBe("Summarised 2 messages.");
    expect(await text(user, "/compact")).toBe("There is nothing new to summarise.");
    await user.ask("after compacting");
    expect(said("after compacting")).toEqual([
      expect.stringContaining("A heron came up."),
      "after compacting",
    ]);

    await hanging(user);
    await user.ask("/new");
    await user.ask("starting over");
    expect(said("starting over")).toEqual(["starting over"]);
    expect(await user.transcript()).toContain("user: the heron opening");
  });

  test("stays as it was if the summary fails", async () => {
    const user = await dormouse.newUser();
    model.cheap.on("the stork opening", () => refuse(400, "No"));
    await user.ask("the stork opening");
    expect(await user.ask("/compact")).toMatchObject({
      status: "failed",
      text: expect.stringContaining("as it was"),
    });
    await user.ask("after failing");
    expect(said("after failing")).toContain("the stork opening");
  });
});

describe.concurrent("choosing", () => {
  test("a model for a conversation, as the default, and for one message", async () => {
    const user = await dormouse.newUser();
    await press(user, await user.ask("/model"), "vendor/Big-1.5");
    await user.ask("model here");
    await user.ask("model there", "other");
    expect([modelOf("model here"), modelOf("model there")]).toEqual(["vendor/Big-1.5", "scripted"]);

    await user.ask("/model reset");
    expect(await text(user, "@VENDOR/big-1.5 model once")).toBe("Echo: model once");
    await user.ask("model after");
    expect([modelOf("model once"), modelOf("model after")]).toEqual(["vendor/Big-1.5", "scripted"]);

    await user.ask("/model default vendor/big-1.5");
    await user.ask("model anywhere", "third");
    expect(modelOf("model anywhere")).toBe("vendor/Big-1.5");
    expect(await user.ok("GET", "/api/config")).toMatchObject({
      agents: { assistant: { model: "vendor-Big-1-5" } },
    });
    expect(await user.ask("/model gone")).toMatchObject({
      status: "failed",
      text: expect.stringContaining("no model `gone`"),
    });
  });

  test("an agent", async () => {
    const user = await dormouse.newUser();
    await user.ok("PUT", "/api/config", {
      agents: { cook: { display_name: "Cook", role: "You know recipes." } },
    });
    await press(user, await user.ask("/agents"), "Cook");
    await user.ask("what is for dinner");
    expect(model.requests("what is for dinner")[0].prompt).toContain("You know recipes.");
  });

  test("a time zone, as people type it", async () => {
    const user = await dormouse.newUser();
    for (const [typed, zone] of [
      ["europe/berlin", "Europe/Berlin"],
      ["New York", "America/New_York"],
      ["São Paulo", "America/Sao_Paulo"],
    ])
      expect(await text(user, `/timezone ${typed}`)).toContain(`(${zone})`);
    expect(await text(user, "/timezone Europe/Berln")).toContain("Did you mean Europe/Berlin?");
    expect(await text(user, "/timezone")).toContain("(America/Sao_Paulo)");
  });
});

describe.concurrent("looking into the account", () => {
  test("/memory shows ids that /forget takes", async () => {
    const user = await dormouse.newUser();
    const id = await user.store("The `spare` key is under the *third* pot");
    await user.store("The cat is called Miso");
    expect(await text(user, "/memory key")).toMatch(
      new RegExp(`^- ${id}: \`\` The \`spare\` key is under the \\*third\\* pot.* \`\`\n\n`),
    );
    expect(await press(user, await user.ask(`/forget ${id}`), "Erase them")).toMatchObject({
      status: "completed",
      forgot: true,
    });
    expect((await user.request("GET", `/api/memories/${id}`)).status).toBe(404);
    expect((await user.transcript()).join()).not.toContain("third");
    expect(await text(user, "/memory")).toContain("Miso");
  });

  test("/files browses by buttons", async () => {
    const user = await dormouse.newUser();
    await user.use("file_write", { path: "notes/my plan.md", content: "# Plan\n```\nDig" });
    const folder = await press(user, await user.ask("/files"), "notes/");
    expect((await press(user, folder, "my plan.md")).text).toContain("    # Plan\n    ```\n    Dig");
    expect((await press(user, folder, "Up")).text).toContain("`notes/` 1 file");
    expect(await text(user, "/files nowhere")).toBe('There is no file "nowhere".');
  });

  test("/usage counts tokens, and /diagnose names a failed turn", async () => {
    const user = await dormouse.newUser();
    await user.ask("/timezone UTC");
    expect(await text(user, "/diagnose")).toContain("I found nothing wrong.");
    await user.ask("hello");
    expect(await text(user, "/usage")).toMatch(/^Today: [\d,]+ fresh, 0 cached and \d+ output tokens/);
    model.on("a wrong key", () => refuse(401, "No"));
    await user.ask("a wrong key");
    expect(await text(user, "/diagnose")).toMatch(/failed on .*refused the key \(401\)/);
  });

  test("/approve and /deny answer the call that waits here, and never guess", async () => {
    const user = await dormouse.newUser();
    const hold = (path, conversation) =>
      user.ask(
        `use http_request ${JSON.stringify({ method: "POST", url: `${site.url}/${path}` })}`,
        conversation,
      );
    await hold("denied", "other");
    expect(await text(user, "/approve")).toMatch(/^Which one\?.*\/denied/s);
    expect(await text(user, "/deny", "other")).toBe("Denied http_request.");
    expect((await press(user, await hold("approved"), "Approve")).text).toBe("Approved http_request.");
    await soon(() => expect(posted).toEqual([`${site.url}/approved`]));
    expect(await text(user, "/approve")).toBe("No call is waiting for approval.");
  });
});

describe.concurrent("background work", () => {
  const hears = (user, line, conversation) =>
    soon(async () => expect(await user.transcript(conversation)).toContain(line));

  test("a named session answers in the background, remembers its own talk, and follows the user", async () => {
    const user = await dormouse.newUser();
    await hanging(user);
    await user.ask("/session @Trip @vendor/big-1.5 plan Lisbon");
    await hears(user, "assistant: Session @trip is done.\n\nEcho: plan Lisbon");
    await user.ask("@trip add a day in Sintra", "phone");
    await hears(user, "assistant: Session @trip is done.\n\nEcho: add a day in Sintra", "phone");
    expect(model.requests("add a day in Sintra")[0]).toMatchObject({
      model: "vendor/Big-1.5",
      prompt: expect.stringContaining("Echo: plan Lisbon"),
    });

    const sessions = await user.ask("/sessions");
    expect(sessions.text).toBe("- `trip` (completed): `plan Lisbon`");
    await press(user, sessions, "Delete trip");
    expect(await text(user, "@trip again", "phone")).toBe("Echo: @trip again");
  });

  test("/tasks lists and stops a task", async () => {
    const user = await dormouse.newUser();
    model.on("an endless task", never);
    const { id } = await user.ok("POST", "/api/tasks", { task: "an endless task" });
    await press(user, await user.ask("/tasks"), `Stop ${id}`);
    expect(await text(user, "/tasks")).toBe(`- \`${id}\` (stopped): \`an endless task\``);
  });
});

describe.concurrent("a user's own commands", () => {
  test("fill in a prompt, with their own model, and appear in help", async () => {
    const user = await dormouse.newUser();
    await user.ok("PUT", "/api/config", {
      models: { big: { id: "vendor/Big-1.5" } },
      commands: {
        German: { prompt: "Translate {args} into German", description: "Translates", model: "big" },
        standup: "Sum up my day",
      },
    });
    expect(await text(user, "!german $& {args}")).toBe("Echo: Translate $& {args} into German");
    expect(modelOf("into German")).toBe("vendor/Big-1.5");
    expect(await text(user, "/standup briefly")).toBe("Echo: Sum up my day\n\nbriefly");
    expect(await text(user, "/german")).toBe("/german needs some words after it.");
    expect(await text(user, "/help german")).toBe("- `/german <words>` Translates");
  });

  test("can be written with /config set, also where the prompt starts like YAML", async () => {
    const user = await dormouse.newUser();
    for (const prompt of ["{args} in French", '"Quote" this: "{args}"', "[draft] {args}"]) {
      await user.ask(`/config set commands.mine=${prompt}`);
      expect(await text(user, "/mine cheese")).toBe(`Echo: ${prompt.replace("{args}", "cheese")}`);
    }
  });

  test("cannot take a built-in name or a model that does not exist", async () => {
    const user = await dormouse.newUser();
    const { status, body } = await user.request("PUT", "/api/config", {
      commands: { Stop: "x", a: { prompt: "x", model: "gone" } },
    });
    expect(status).toBe(400);
    expect(body.error.message).toMatch(/commands\.Stop: .*commands\.a\.model: .*"gone"/s);
  });
});

test("/forget asks before erasing much, and leaves the phrase in no command, button or session name", async () => {
  const user = await dormouse.newUser();
  await user.store("A witness for finding this account");
  for (let n = 0; n < 11; n++) await user.store(`Zanzibar note ${n}`);
  await user.use("file_write", { path: "zanzibar.md", content: "x" });
  await user.ask("/files");
  await user.ask("/session @zanzibar hello");
  await soon(async () => expect((await user.transcript()).join()).toContain("Echo: hello"));
  const preview = await user.ask("/forget zanzibar");
  expect(preview.text).toContain("This would erase 11 memories");
  expect(await user.recall("zanzibar")).not.toEqual([]);
  expect((await press(user, preview, "Erase them")).text).toContain("Forgotten: 11 memories");
  expect((await press(user, preview, "Erase them")).text).toBe("That has been forgotten already.");

  await dormouse.kill();
  expect(dump(dormouse.openActor("a witness for finding")).match(/.*zanzibar.*/g)).toBeNull();
});
