import { afterAll, expect, test } from "vitest";
import { withFiles } from "../../support/files.ts";
import { serve } from "../../support/serve.ts";
import {
  apiOf,
  arrive,
  dormouse,
  group,
  hasFocus,
  paused,
  shows,
  signedUp,
  withoutNews,
} from "../../support/web-app.ts";

/** A link code is made without asking it anything. */
const homeserver = await serve(() => Response.json({}, { status: 404 }));
afterAll(homeserver.stop);

const chats = ({ page }, ...titles) =>
  expect
    .poll(() => page.getByRole("list", { name: "Chats" }).getByRole("listitem").allInnerTexts())
    .toEqual(titles);

group(
  "the first run",
  () => {
    test("takes a name and a time zone, offers an import and Matrix, and is not shown again", async () => {
      const person = await arrive({ timezoneId: "Europe/Lisbon" });
      const { page } = person;
      await page.getByRole("heading", { name: "A personal assistant that remembers" }).waitFor();
      await person.signUp();
      await page.getByLabel("What should I call you?").fill("Wren");
      await page.getByLabel("Time zone").selectOption("America/New_York");
      expect(await person.barriers()).toEqual([]);
      await person.button("Continue").click();
      await person.button("Import history").waitFor();
      await person.button("Link Matrix").click();
      await page.getByText("@dormouse:example.org").waitFor();
      await page.getByText(/^!link \S{20,}$/).waitFor();
      expect(await person.barriers()).toEqual([]);
      await person.button("Start chatting").click();
      await hasFocus(person.input);

      await page.reload();
      await person.button("What do you know about me?").click();
      await person.input.press("Enter");
      await expect
        .poll(() => dormouse.model.requests("about me")[0]?.prompt)
        .toMatch(/Wren.*America\/New_York/s);
      await person.link("Settings").click();
      await person.link("Profile").click();
      await page.getByLabel("Time zone").selectOption({ label: "Follow my device (Europe/Lisbon)" });
      await person.button("Save").click();
      await page.getByText("Saved.").waitFor();
      expect(await (await apiOf(person)).ok("GET", "/api/profile")).toMatchObject({
        name: "Wren",
        timezone: "Europe/Lisbon",
      });
    });
  },
  {
    MATRIX_HOMESERVER_URL: homeserver.url,
    MATRIX_SERVER_NAME: "example.org",
    MATRIX_AS_TOKEN: "as",
    MATRIX_HS_TOKEN: "hs",
  },
);

group("a chat", () => {
  test("is answered again by the model that was chosen meanwhile", async () => {
    const person = await signedUp();
    dormouse.model.on("riddle", () => Response.json({ error: { message: "no" } }, { status: 401 }));
    dormouse.model.cheap.on("riddle", () => ["A clock."]);
    await person.say("riddle");
    await shows(person, "You: riddle", expect.stringMatching(/^Notice/));
    await person.page.getByLabel("Model").selectOption("cheap");
    await person.button("Answer again").click();
    await shows(person, "You: riddle", "Dormouse: A clock.");
    await person.page.reload();
    await expect.poll(() => person.page.getByLabel("Model").inputValue()).toBe("cheap");
  });

  test("begins with the agent that was chosen for it", async () => {
    const person = await signedUp();
    const agents = { chef: { display_name: "Chef", instructions: "Cook with butter." } };
    await (await apiOf(person)).ok("PUT", "/api/config", { agents });
    await person.page.reload();
    await person.page.getByLabel("Agent").selectOption({ label: "Chef" });
    await person.say("supper");
    await shows(person, "You: supper", expect.stringMatching(/^Chef: .*supper$/));
    expect(dormouse.model.requests("supper")[0].prompt).toContain("Cook with butter.");
    expect(await person.page.getByLabel("Agent").inputValue()).toBe("chef");
  });

  test("shows which memories an answer drew on, and colours and copies its code", async () => {
    const person = await signedUp({ permissions: ["clipboard-read", "clipboard-write"] });
    const user = await apiOf(person);
    await user.store("The user's favourite tea is smoky lapsang");
    await user.store("The user's tea pot is cracked");
    dormouse.model.on("Which tea", () => ['Smoky lapsang.\n\n```js\nconst cup = "<b>";\n```']);
    await person.say("Which tea do I like?");
    await person.button("Drew on 1 memory").click();
    await expect
      .poll(() => person.page.getByRole("list", { name: "Memories" }).innerText())
      .toMatch(/^[^\n]*smoky lapsang[^\n]*$/);
    expect(await person.page.locator("code .hljs-string").innerText()).toBe('"<b>"');
    await person.button("Copy code").click();
    await expect
      .poll(() => person.page.evaluate(() => navigator.clipboard.readText()))
      .toBe('const cup = "<b>";\n');
    for (const colorScheme of ["light", "dark"]) {
      await person.page.emulateMedia({ colorScheme });
      expect(await person.barriers()).toEqual([]);
    }
  });

  test("offers commands as they are typed", async () => {
    const person = await signedUp();
    const options = () => person.page.getByRole("listbox").getByRole("option").allInnerTexts();
    await person.input.fill("/");
    await expect.poll(async () => (await options()).length).toBeGreaterThan(15);
    expect(await person.barriers()).toEqual([]);
    await person.input.press("Escape");
    expect(await options()).toEqual([]);
    await person.input.pressSequentially("timez");
    await expect.poll(options).toEqual([expect.stringMatching(/^\/timezone .*your time zone$/s)]);
    await person.input.press("Enter");
    await person.page.keyboard.type("Oslo\n");
    await shows(person, "You: /timezone Oslo", expect.stringContaining("Europe/Oslo"));
  });

  test("is found by an early message, which is then in view", async () => {
    const person = await signedUp();
    const { page } = person;
    const messages = Array.from({ length: 130 }, (_, n) => ({
      id: `m"${n}`,
      role: "user",
      text: n === 20 ? "The spare key is under the gnome" : `Filler ${n}`,
      at: new Date(1e12 + n * 1000).toISOString(),
    }));
    await (await apiOf(person)).ok("POST", "/api/conversations/import", {
      conversations: [{ name: "old", messages }],
    });
    await page.keyboard.press("Control+k");
    await page.getByRole("searchbox").fill("zeppelin");
    await page.getByText("No chat matches").waitFor();
    await page.getByRole("searchbox").fill("gnomes");
    await person.link("under the gnome").waitFor();
    expect(await person.barriers()).toEqual([]);
    await page.keyboard.press("Enter");
    const sought = page.getByRole("article").filter({ hasText: "gnome" });
    await expect
      .poll(() => sought.evaluate((it) => Math.abs(it.getBoundingClientRect().top) < 200))
      .toBe(true);
  });

  test("is followed, renamed and deleted on another device as it happens", async () => {
    const person = await signedUp({ provokes: /status of 404/ });
    const { page } = person;
    const user = await apiOf(person);
    await user.use("remember", { statement: "The user grows quinces" }, "orchard");
    await user.ok("PATCH", "/api/conversations/orchard", { title: "Orchard" });
    await person.link("Orchard").click();
    const release = paused("from elsewhere");
    await user.say("from elsewhere", "orchard");
    await expect.poll(person.transcript).toContain("Dormouse: One,▌");
    release();

    await person.button("Rename chat").click();
    await page.getByLabel("Title").fill("<i>Fruit</i>");
    await page.keyboard.press("Enter");
    await chats(person, "<i>Fruit</i>");
    await person.button("Delete chat").click();
    await page.getByRole("alertdialog").getByText("grows quinces").waitFor();
    expect(await person.barriers()).toEqual([]);
    await person.button("Delete").click();
    await page.getByText("Your conversations will appear here.").waitFor();
    expect(await user.recall("quinces")).toEqual([]);

    await person.say("A secret");
    await shows(person, "You: A secret", "Dormouse: Echo: A secret");
    await user.ok("DELETE", `/api/conversations/${page.url().split("chat=")[1]}`);
    await expect.poll(() => page.locator("html").textContent()).not.toContain("secret");
  });

  test("is not read again once deleted here, and takes its draft's uploads along", async () => {
    const person = await signedUp();
    const { page } = person;
    const user = await apiOf(person);
    const uploads = async () => (await user.ok("GET", "/api/files?folder=uploads")).files;
    await user.ask("Soon gone", "brief");
    await withoutNews(person);
    await person.link("Soon gone").click();
    await shows(person, "You: Soon gone", "Dormouse: Echo: Soon gone");
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "note.txt", mimeType: "", buffer: Buffer.from("Unsent") });
    await expect
      .poll(() => page.evaluate(() => JSON.stringify([localStorage, sessionStorage])))
      .toContain("note.txt");
    expect(await uploads()).toHaveLength(1);
    await person.button("Delete chat").click();
    await page.getByText("with its 2 messages").waitFor();
    await person.button("Delete").click();
    await page.getByText("Your conversations will appear here.").waitFor();
    await expect.poll(uploads).toEqual([]);
  });

  test("leaves an idle tab when its session is ended elsewhere", async () => {
    const person = await signedUp({ provokes: /status of 401/ });
    const connected = person.page
      .waitForEvent("websocket")
      .then((socket) => socket.waitForEvent("framereceived"));
    await person.page.reload();
    const user = await apiOf(person);
    await expect.poll(() => Promise.race([connected, user.ask("hello").then(() => {})])).toBeDefined();
    await person.context.request.post(`${dormouse.url}/api/auth/sign-out`, {
      data: {},
      headers: { Origin: dormouse.url },
    });
    await person.page.getByText("Your session has ended").waitFor();
  });

  test("cannot be made to run an uploaded file, or any script but its own", async () => {
    const person = await signedUp({ provokes: /Content Security Policy|status of 401/ });
    const { page } = person;
    const user = withFiles(await apiOf(person), dormouse.url);
    const script = "<script>parent.ran = true</script>";
    const files = {
      "a.html": script,
      "a.svg": `<svg xmlns="http://www.w3.org/2000/svg">${script}</svg>`,
      "a.png": script,
    };
    for (const [path, text] of Object.entries(files)) {
      await user.upload(path, text);
      const url = `${dormouse.url}/api/files/content?path=${path}`;
      expect((await page.request.get(url)).status()).toBe(401);
      const answer = await page.request.get(url, { headers: { Authorization: `Bearer ${user.token}` } });
      expect(answer.headers()).toMatchObject({
        "content-type": expect.stringMatching(/^(application\/octet-stream|image\/png)$/),
        "content-disposition": expect.stringMatching(/^attachment/),
        "content-security-policy": expect.stringContaining("sandbox"),
        "x-content-type-options": "nosniff",
      });
    }

    await page.evaluate(() => {
      const add = (tag, attributes) =>
        document.body.append(Object.assign(document.createElement(tag), attributes));
      add("script", { text: "window.ran = true" });
      add("script", {
        src: URL.createObjectURL(new Blob(["window.ran = true"], { type: "text/javascript" })),
      });
      add("iframe", {
        src: URL.createObjectURL(new Blob(["<script>parent.ran = true</script>"], { type: "text/html" })),
      });
    });
    await expect
      .poll(() => person.faults.filter((fault) => /Content Security Policy/.test(fault)).length)
      .toBe(3);
    expect(await page.evaluate("window.ran")).toBeUndefined();
  });
});
