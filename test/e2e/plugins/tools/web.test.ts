import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { SignJWT } from "jose";
import { expect, onTestFinished, test } from "vitest";
import { PASSWORD, PHONE } from "../../../support/browser.ts";
import { AUTH_SECRET } from "../../../support/dormouse.ts";
import { chatGptChat, claudeChat, zipOf } from "../../../support/exports.ts";
import { call, never } from "../../../support/scripted-model.ts";
import { serve } from "../../../support/serve.ts";
import {
  apiOf,
  arrive,
  askedWhileIdle,
  dormouse,
  group,
  hasFocus,
  NETWORK_FAILURE,
  paused,
  scrollsSideways,
  shows,
  signedUp,
  withoutNews,
} from "../../../support/web-app.ts";

group("an account", () => {
  test("is made on the first screen, and found again after signing out", async () => {
    const person = await arrive({ provokes: /status of 401/ });
    const { page } = person;
    await page.getByLabel("Email").waitFor();
    expect(await person.barriers()).toEqual([]);
    await person.signUp();
    await person.say("hello");
    await shows(person, "You: hello", "Dormouse: Echo: hello");
    await person.input.fill("a private draft");

    await person.button("Sign out").click();
    await page.getByText("Welcome back").waitFor();
    expect((await page.request.get(`${dormouse.url}/api/auth/token`)).status()).toBe(401);
    expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toMatch(/private draft|example\.com/);

    await person.signIn("not the password");
    expect(await page.getByRole("alert").innerText()).toMatch(/Invalid email or password/);
    await person.signIn();
    await person.link("hello").click();
    await shows(person, "You: hello", "Dormouse: Echo: hello");
  });

  test("shows nothing of itself to the next person at the browser", async () => {
    const person = await signedUp();
    await person.say("mine alone");
    await person.link("mine alone").waitFor();
    const otherTab = await person.context.newPage();
    await otherTab.goto(person.page.url());
    await otherTab.getByRole("article").getByText("Echo: mine alone").waitFor();

    await person.button("Sign out").click();
    await otherTab.getByText("Welcome back").waitFor();
    await person.button("Sign up").click();
    await person.page.getByLabel("Email").fill(`next-${person.email}`);
    await person.page.getByLabel("Password").fill(PASSWORD);
    await person.page.keyboard.press("Enter");
    await person.page.getByText("Your conversations will appear here.").waitFor();
  });

  test("is left only once a message that is on its way has arrived", async () => {
    const person = await signedUp();
    const { page } = person;
    const held = Promise.withResolvers();
    await page.route("**/api/chat", held.resolve);
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    const asked = [];
    page.on("request", (request) => asked.push(new URL(request.url()).pathname));
    await person.say("last words");
    const route = await held.promise;
    await person.signOut();
    await page.evaluate(() => fetch("/healthz"));
    expect(asked).not.toContain("/api/auth/sign-out");

    await route.continue();
    await page.getByText("Welcome back").waitFor();
    await page.clock.resume();
    await person.signIn();
    await person.link("last words").waitFor();
  });

  test("is left though a call hangs, which is cancelled and not refused", async () => {
    const person = await signedUp();
    const { page } = person;
    const held = Promise.withResolvers();
    await page.route("**/api/memories*", held.resolve);
    await person.link("Memory").click();
    const route = await held.promise;
    await person.signOut();
    await page.getByText("Welcome back").waitFor();
    await route.continue();
    expect((await route.request().response())?.status()).toBeUndefined();
  });

  test("keeps its token out of storage, and renews one that is refused", async () => {
    const person = await signedUp({ provokes: /status of 401/ });
    expect(await person.page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain(
      "eyJ",
    );
    const spoil = (route) =>
      route.continue({ headers: { ...route.request().headers(), authorization: "Bearer stale" } });
    await person.page.route("**/api/chat", spoil, { times: 1 });
    await person.say("still me");
    await shows(person, "You: still me", "Dormouse: Echo: still me");
  });

  test("whose session has ended returns to sign-in, and then to its draft", async () => {
    const person = await signedUp({ provokes: /status of 401/ });
    await person.input.fill("half a thought");
    await person.context.clearCookies();
    await person.page.clock.setSystemTime(Date.now() + 16 * 60_000);
    await person.page.evaluate(() => dispatchEvent(new Event("focus")));

    await person.page.getByText("Your session has ended").waitFor();
    await person.signIn();
    expect(await person.input.inputValue()).toBe("half a thought");
  });

  test("that was deleted elsewhere leaves no draft to a new one with its address", async () => {
    const person = await signedUp({ provokes: /status of 401|WebSocket/ });
    await person.input.fill("the old account's draft");
    await (await apiOf(person)).ok("DELETE", "/api/account");
    await person.page.reload();
    await person.page.getByText("Your session has ended").waitFor();
    await person.button("Sign up").click();
    await person.page.getByLabel("Email").fill(person.email);
    await person.page.getByLabel("Password").fill(PASSWORD);
    await person.page.keyboard.press("Enter");
    await person.page.getByText("What’s on your mind?").waitFor();
    expect(await person.input.inputValue()).toBe("");
  });
});

group(
  "where sign-up needs an invitation",
  () => {
    test("a wrong one is refused, and an invitation link lets the person in", async () => {
      const token = await new SignJWT({ iss: "dormouse", aud: "operator", sub: "tests" })
        .setProtectedHeader({ alg: "HS256" })
        .setExpirationTime("5m")
        .sign(new TextEncoder().encode(`tokens:${AUTH_SECRET}`));
      const { code } = await dormouse.as(token).ok("POST", "/api/operator/invitations", {});

      const stranger = await arrive({ provokes: /status of 403/ });
      await stranger.page.getByLabel("Invitation").fill("a guess");
      await stranger.signUp();
      expect(await stranger.page.getByRole("alert").innerText()).toMatch(/unknown, used or expired/);

      const guest = await signedUp({ hash: `#invitation=${code}` });
      expect(guest.page.url()).not.toContain(code);
    });
  },
  { SIGNUP: "invite" },
);

group("an answer", () => {
  test("appears as it is written, and is announced only once it is whole", async () => {
    const person = await signedUp({ timezoneId: "Asia/Tokyo" });
    const release = paused("count", "One, ", "**two**.");
    await person.say("count");
    await shows(person, "You: count", "Dormouse: One,▌");
    const announced = () => person.page.getByRole("status").textContent();
    expect(await announced()).toBe("");

    release();
    await shows(person, "You: count", "Dormouse: One, two.");
    await expect.poll(announced).toBe("Dormouse: One, two.");
    expect(dormouse.model.requests("count")[0].prompt).toContain("Asia/Tokyo");
  });

  test("is shown as Markdown, after a line for each tool it used", async () => {
    const person = await signedUp();
    const text =
      "## Plan\n- **Tea**\n\n| Cups |\n|--:|\n| 2 |\n\n```js\nif (a < b) brew();\n```\n[More](https://example.com/tea)";
    dormouse.model.on("plan", ({ results }) =>
      results.length ? [text] : [call("memory_recall", { query: "tea" })],
    );
    await person.say("plan");
    await shows(person, "You: plan", "Dormouse: Searched memory Plan Tea Cups 2 if (a < b) brew(); More");

    const answer = person.page.getByRole("article", { name: "Dormouse" });
    // The answer is drawn again once the highlighter has loaded.
    await answer.locator(".hljs-keyword").waitFor();
    expect(await answer.locator("h2, li > strong, pre > code").allTextContents()).toEqual([
      "Plan",
      "Tea",
      "if (a < b) brew();\n",
    ]);
    expect(await answer.getByRole("cell").evaluate((it) => getComputedStyle(it).textAlign)).toBe("right");
    expect(await person.link("More").evaluate(({ target, rel }) => [target, rel])).toEqual([
      "_blank",
      "noopener noreferrer",
    ]);
    for (const colorScheme of ["light", "dark"]) {
      await person.page.emulateMedia({ colorScheme });
      expect(await person.barriers()).toEqual([]);
    }
  });

  test("that is hostile stays text and loads no image", async () => {
    const hits = [];
    const outside = await serve(({ url }) => {
      hits.push(new URL(url).pathname);
      return new Response();
    });
    onTestFinished(outside.stop);
    const person = await signedUp();
    const markup = `<img src="${outside.url}/raw" onerror="alert(1)"><script>alert(2)</script>`;
    dormouse.model.on("hostile", () => [
      `${markup}\n\n![chart](${outside.url}/chart) [![inner](${outside.url}/inner)](${outside.url}/outer)\n\n`,
      `![<b>alt</b>][ref] [run](javascript:alert(3)) [home](/#invitation=x) ![dot](data:image/png;base64,AA)\n\n`,
      `[ref]: ${outside.url}/ref`,
    ]);
    await person.say("<b>hostile</b>");
    await shows(person, "You: <b>hostile</b>", expect.stringMatching(/base64,AA\)$/));
    await expect.poll(() => person.page.getByRole("status").textContent()).toContain(markup);

    const messages = person.page.getByRole("article");
    expect(await messages.locator("img, script, b, a:not([href^='http://127.0.0.1'])").count()).toBe(0);
    expect(await person.link("Image:").allInnerTexts()).toEqual([
      "Image: chart",
      "Image: inner",
      "Image: <b>alt</b>",
    ]);
    await person.link("Image: chart").click();
    await expect.poll(() => hits).toContain("/chart");
    expect(hits.filter((path) => path !== "/favicon.ico")).toEqual(["/chart"]);
  });

  test("could not load an image even if one got into the page", async () => {
    const outside = await serve(() => new Response());
    onTestFinished(outside.stop);
    const person = await arrive({ provokes: /Content Security Policy/ });
    await person.page.evaluate((src) => Object.assign(new Image(), { src }), outside.url);
    await expect.poll(() => person.faults).toEqual([expect.stringContaining("img-src")]);
  });

  test("can be stopped, and the message queued behind it is answered next", async () => {
    const person = await signedUp();
    paused("ramble");
    await person.say("ramble");
    await person.say("next");
    await shows(person, "You: ramble", "Dormouse: One,▌", "You: next Queued");

    await person.button("Stop").click();
    await shows(
      person,
      "You: ramble",
      expect.stringMatching(/^Dormouse: One, Stopped[^▌]*$/),
      "You: next",
      "Dormouse: Echo: next",
    );
    await person.button("Stop").waitFor({ state: "detached" });
    await hasFocus(person.input);
  });

  test("that failed is a notice, which does not look like the model's words", async () => {
    const person = await signedUp();
    dormouse.model.on("locked", () => Response.json({ error: { message: "no" } }, { status: 401 }));
    await person.say("locked");
    await shows(person, "You: locked", expect.stringMatching(/^Notice: .*MODEL_API_KEY/));
    const notice = person.page.getByRole("article").getByText("MODEL_API_KEY");
    expect(await notice.evaluate((it) => getComputedStyle(it).backgroundColor)).not.toBe("rgba(0, 0, 0, 0)");
  });

  test("takes the scroll with it only while the reader is at the bottom", async () => {
    const person = await signedUp();
    const release = paused("long", "Line\n\n".repeat(60), `${"More\n\n".repeat(60)}The end`);
    const frame = person.page.getByRole("region", { name: "Transcript" });
    const place = () =>
      frame.evaluate((it) =>
        it.scrollTop === 0 ? "top" : it.scrollHeight - it.clientHeight - it.scrollTop < 2 && "bottom",
      );
    await person.say("long");
    await expect.poll(place).toBe("bottom");

    await frame.press("Home");
    await expect.poll(place).toBe("top");
    release();
    await person.button("Stop").waitFor({ state: "detached" });
    await frame.getByText("The end").waitFor();
    expect(await place()).toBe("top");
    await person.button("Go to the latest").click();
    await expect.poll(place).toBe("bottom");
  });
});

group("conversations", () => {
  test("are listed, and each survives a reload, even in mid-answer", async () => {
    const person = await signedUp();
    await person.say("garden");
    await shows(person, "You: garden", "Dormouse: Echo: garden");
    await person.link("New chat").click();
    await shows(person);
    const release = paused("boat");
    await person.say("boat");
    await shows(person, "You: boat", "Dormouse: One,▌");

    await person.page.reload();
    await shows(person, "You: boat", "Dormouse: One,▌");
    release();
    await shows(person, "You: boat", "Dormouse: One, two.");
    expect(
      await person.page.getByRole("list", { name: "Chats" }).getByRole("listitem").allInnerTexts(),
    ).toEqual(["boat", "garden"]);
    await person.page.goBack();
    await shows(person, "You: garden", "Dormouse: Echo: garden");
  });

  test("load their earlier messages without moving the page", async () => {
    const person = await signedUp();
    const user = await apiOf(person);
    for (let n = 1; n <= 30; n++) await user.ask(`note ${n}`, "a b/ü?#");
    await person.page.reload();
    await person.link("note 1").click();
    await expect.poll(async () => (await person.transcript()).length).toBe(50);

    const earlier = person.button("Show earlier messages");
    await earlier.scrollIntoViewIfNeeded();
    const top = async () => (await person.page.getByText("note 6", { exact: true }).boundingBox()).y;
    const before = await top();
    await earlier.click();
    await expect
      .poll(person.transcript)
      .toEqual(
        (await user.transcript("a b/ü?#")).map((line) =>
          line.replace("user:", "You:").replace("assistant:", "Dormouse:"),
        ),
      );
    await expect.poll(async () => Math.abs((await top()) - before)).toBeLessThan(2);
  });

  test("get a reminder when it falls due, after which the tab asks for nothing", async () => {
    const person = await signedUp();
    await person.page.clock.install();
    await person.page.reload();
    dormouse.model.on("nudge", ({ results }) =>
      results.length ? ["I will."] : [call("set_reminder", { text: "Stretch", in_minutes: 0.05 })],
    );
    await person.say("nudge");
    await shows(person, "You: nudge", "Dormouse: Set a reminder I will.", "Dormouse: Stretch");

    await expect.poll(() => askedWhileIdle(person)).toEqual([]);
  });

  test("are marked unread when a task scheduled elsewhere runs in them", async () => {
    const person = await signedUp();
    const user = await apiOf(person);
    const at = new Date(Date.now() + 2000).toISOString();
    await user.ok("POST", "/api/schedules", { kind: "task", text: "Sum up", conversation: "daily", at });

    await person.link("Sum up unread").click();
    await shows(person, expect.stringMatching(/^Dormouse: Echo: .*Sum up$/));
    await person.link("unread").waitFor({ state: "detached" });
  });
});

group("when the connection fails", () => {
  test("a restart of the Worker in mid-answer doubles no text", async () => {
    const person = await signedUp({ provokes: NETWORK_FAILURE });
    dormouse.model.on("survive", async function* () {
      yield "Lost words";
      await never();
    });
    await person.say("survive");
    await shows(person, "You: survive", "Dormouse: Lost words▌");

    await dormouse.kill();
    await shows(person, "You: survive", "Dormouse: Lost words Reconnecting…▌");
    const release = paused("survive");
    await dormouse.start();
    await shows(person, "You: survive", "Dormouse: One,▌");
    release();
    await shows(person, "You: survive", "Dormouse: One, two.");
  });

  test("a message that was not sent is kept across a reload, to retry or edit", async () => {
    const person = await signedUp({ provokes: /net::ERR_|status of 404/ });
    await person.page.route("**/api/chat", (route) => route.abort(), { times: 2 });
    await person.say("keep me");
    await person.say("fix me");
    await shows(person, ...Array(2).fill(expect.stringContaining("Not sent. Dormouse could not be reached")));

    await person.link("New chat").click();
    await person.page.reload();
    await person.link("keep me").click();
    await person.button("Edit").last().click();
    expect(await person.input.inputValue()).toBe("fix me");
    await person.button("Retry").click();
    await shows(person, "You: keep me", "Dormouse: Echo: keep me");
  });

  test("retrying a message that did arrive asks the model once", async () => {
    const person = await signedUp({ provokes: NETWORK_FAILURE });
    await withoutNews(person);
    const loseAnswer = (route) => route.fetch().then(() => route.abort());
    await person.page.route("**/api/chat", loseAnswer, { times: 1 });
    await person.say("just once");
    await person.button("Retry").click();
    await shows(person, "You: just once", "Dormouse: Echo: just once");
    expect(dormouse.model.requests("just once")).toHaveLength(1);
  });
});

group("the app", () => {
  test("works by keyboard alone", async () => {
    const person = await arrive();
    const { keyboard } = person.page;
    async function tabTo(locator, key) {
      for (let presses = 0; presses < 20; presses++) {
        await keyboard.press(key);
        if (await locator.evaluate((it) => it.matches(":focus"))) break;
      }
      expect(await locator.evaluate((it) => getComputedStyle(it).outlineStyle)).toBe("solid");
    }
    await tabTo(person.page.getByLabel("Email"), "Tab");
    await keyboard.type(person.email);
    await keyboard.press("Tab");
    await keyboard.type(`${PASSWORD}\n`);

    await hasFocus(person.input);
    await keyboard.type("first");
    await keyboard.press("Shift+Enter");
    await keyboard.type("second\n");
    await shows(person, "You: first second", "Dormouse: Echo: first second");
    expect(dormouse.model.requests("first")[0].question).toBe("first\nsecond");

    await tabTo(person.link("New chat"), "Shift+Tab");
    await keyboard.press("Enter");
    await shows(person);
    await hasFocus(person.input);
    await tabTo(person.link("first second"), "Shift+Tab");
    await keyboard.press("Enter");
    await shows(person, "You: first second", "Dormouse: Echo: first second");
  });

  test("leaves to an input method the Enter that confirms a word", async () => {
    const person = await signedUp();
    const devtools = await person.context.newCDPSession(person.page);
    await devtools.send("Input.imeSetComposition", { text: "やまね", selectionStart: 3, selectionEnd: 3 });
    await devtools.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter" });
    await devtools.send("Input.insertText", { text: "山鼠" });
    await person.page.keyboard.press("Enter");
    await shows(person, "You: 山鼠", "Dormouse: Echo: 山鼠");
  });

  test("fits a phone, with the list in a drawer", async () => {
    const person = await signedUp(PHONE);
    const { page } = person;
    const wide = "w".repeat(200);
    dormouse.model.on("wide", () => [`${wide}\n\n    ${wide}\n\n|${wide}|\n|-|\n|end|`]);
    await person.input.fill(`wide ${wide}`);
    await person.button("Send").tap();
    await shows(person, `You: wide ${wide}`, expect.stringMatching(/end$/));

    const boxes = ["html", "section", "pre", ".table"].map((box) => scrollsSideways(page.locator(box)));
    expect(await Promise.all(boxes)).toEqual([false, false, true, true]);
    expect(await person.input.evaluate((it) => getComputedStyle(it).fontSize)).toBe("16px");
    expect(await person.barriers()).toEqual([]);

    expect(await person.link("New chat").count()).toBe(0);
    await person.button("Menu").tap();
    await person.link("wide").waitFor();
    expect(await person.barriers()).toEqual([]);
    await person.link("New chat").tap();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await shows(person);
  });

  test("loads under 200 KB of gzipped script to chat, with the first run and coloured code", async () => {
    const person = await signedUp();
    const { page } = person;
    await person.button("Skip").waitFor();
    dormouse.model.on("some code", () => ["```js\nreturn;\n```"]);
    await person.say("some code");
    await page.locator(".hljs-keyword").waitFor();
    const loaded = await page.evaluate(() =>
      performance.getEntriesByType("resource").map(({ name }) => name),
    );
    const scripts = loaded.map((url) => new URL(url).pathname).filter((path) => path.endsWith(".js"));
    const sizes = scripts.map((path) => gzipSync(readFileSync(`dist/web${path}`)).length);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(200_000);
  });
});

group("an import", () => {
  async function choose({ page, button }, files) {
    await page.goto(`${dormouse.url}/#page=history`);
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button("Import history").click()]);
    await chooser.setFiles(
      Object.entries(files).map(([name, bytes]) => ({ name, mimeType: "", buffer: Buffer.from(bytes) })),
    );
  }

  test("reads a zip in the browser, shows its progress and result, and sends no image", async () => {
    const person = await signedUp();
    const { page } = person;
    const gate = Promise.withResolvers();
    const sent = [];
    await page.route("**/api/conversations/import", async (route) => {
      sent.push(route.request().postData());
      await gate.promise;
      await route.continue();
    });
    const chat = chatGptChat("Hive care", "When do I feed them?", "In autumn.");
    const zip = await zipOf({ "photo.png": "pixels".repeat(10_000), "conversations.json": [chat] });
    await choose(person, { "export.zip": zip });
    await page.getByText("Importing. Keep this tab open.").waitFor();
    await page.getByRole("progressbar", { name: "Import" }).waitFor();
    gate.resolve();
    await page.getByText("Imported 2 messages from 1 conversation.").waitFor();
    expect(sent).toEqual([expect.not.stringContaining("pixels")]);
    expect(await person.barriers()).toEqual([]);
    await person.link("Back to chat").click();
    await person.link("Hive care").waitFor();
    await expect.poll(() => page.getByRole("img", { name: "unread" }).count()).toBe(0);
    await person.link("Hive care").click();
    await shows(person, "You: When do I feed them?", "ChatGPT: ChatGPT In autumn.");

    await choose(person, { "export.zip": zip });
    await page.getByText("Imported 0 messages from 1 conversation. Already had 2 messages.").waitFor();
  });

  test("of several files stores nothing if one is cut off, and says which", async () => {
    const person = await signedUp();
    const whole = JSON.stringify([claudeChat("Long", "word ".repeat(300_000))]);
    await choose(person, { "conversations-000.json": whole, "conversations-001.json": whole.slice(0, 200) });
    await person.page
      .getByRole("alert")
      .getByText(/conversations-001.json is cut off.*Nothing was/)
      .waitFor();
    expect((await (await apiOf(person)).ok("GET", "/api/conversations")).conversations).toEqual([]);
  });
});

group("forgetting", () => {
  const kept = (page) =>
    page.evaluate(() => document.title + document.body.textContent + JSON.stringify(localStorage));

  test("takes the words out of every tab and of storage, even while nothing can be read again", async () => {
    const person = await signedUp({ provokes: NETWORK_FAILURE });
    const { page, context } = person;
    await person.say("The code is marzipan");
    await shows(person, "You: The code is marzipan", "Dormouse: Echo: The code is marzipan");
    await person.input.fill("Is Marzipan safe?");
    const first = page.url();
    const other = await context.newPage();
    await other.goto(first);
    await other.getByRole("article").getByText("Echo: The code is marzipan").waitFor();

    const gate = Promise.withResolvers();
    dormouse.model.on("Forget marzipan", async function* () {
      yield "Erasing marzipan.";
      await gate.promise;
      yield call("memory_forget", { text: "marzipan" });
    });
    await person.link("New chat").click();
    await shows(person);
    await person.say("Forget marzipan");
    await shows(person, "You: Forget marzipan", "Dormouse: Erasing marzipan.▌");
    await person.input.fill("an unrelated draft");
    gate.resolve();
    await person.button("Erase them").waitFor();
    await context.route("**/api/conversations**", (route) => route.abort());
    await person.button("Erase them").click();

    await expect.poll(person.transcript).toEqual([expect.stringMatching(/^Notice: Forgotten/)]);
    for (const tab of [page, other]) await expect.poll(() => kept(tab)).not.toMatch(/marzipan/i);
    expect(await person.input.inputValue()).toBe("an unrelated draft");
    await page.goBack();
    await page.waitForURL(first);
    await shows(person);

    await context.unrouteAll();
    await page.goForward();
    await expect.poll(person.transcript).toEqual([expect.stringMatching(/^Notice: Forgotten/)]);
  });

  test("drops the copy of a message that arrived unacknowledged, when the turn ends before it is followed", async () => {
    const person = await signedUp({ provokes: NETWORK_FAILURE });
    const { page } = person;
    await withoutNews(person);
    await page.route("**/api/chat", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await person.say("The code is nougat");
    await page.getByText("Not sent.").waitFor();
    await person.link("New chat").click();
    const user = await apiOf(person);
    await page.route("**/api/events*", async (route) => {
      await user.outcome(new URL(route.request().url()).searchParams.get("run"));
      await route.continue();
    });
    await person.say('use memory_forget {"text":"nougat"}');
    await person.button("Erase them").click();
    await expect.poll(person.transcript).toEqual([expect.stringMatching(/^Notice: Forgotten/)]);
    await expect.poll(() => kept(page)).not.toContain("nougat");
  });
});
