// The clock is the whole Worker's, so these run one at a time.
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import { allText, exportOf } from "../../../support/archive.ts";
import { startDormouse } from "../../../support/dormouse.ts";
import { withFiles } from "../../../support/files.ts";
import { call, chunk, never } from "../../../support/scripted-model.ts";
import { isReader, startWeb } from "../../../support/sites.ts";

let [open, mostOpen] = [0, 0];
const web = await startWeb(
  async (path) => {
    mostOpen = Math.max(mostOpen, ++open);
    await new Promise((resolve) => setImmediate(resolve));
    open--;
    return `<p>Page ${path} says walrus.</p><p>See (<a href="${path}/more_(1)?a=1&amp;b=2">more</a>).</p>`;
  },
  (query) => [1, 2, 3].map((n) => `/${query.length}/${n}`),
);
const dormouse = await startDormouse(
  { ...web.settings, WRITE_BACK_SECONDS: "", PLAN_DAILY_TOKENS: "1000000000" },
  undefined,
  { clock: true },
);
const { model } = dormouse;
afterAll(async () => {
  await dormouse.stop();
  web.stop();
});

const fetching = (url) => call("web_fetch", { url });
const research = (brief) => call("web_research", { brief });
const pending = async (user) => (await user.ok("GET", "/api/approvals")).approvals;

/** Searches, reads the three results and the link on each, and reports. */
function honestReader({ results }) {
  if (results.length === 0) return [call("web_search", { query: "kettles" })];
  if (results.length === 1) return results[0].match(/http\S+/g).map(fetching);
  if (results.length === 4) return results.slice(1).map((page) => fetching(/<(http.*)>/.exec(page)[1]));
  return [`Notes: kettles boil. ${results[0].match(/http\S+/)}`];
}

let [reader, plan, start] = [honestReader, [], 0];
/** In place of `plan`, for work that runs beside the turn that started it. By its text. */
const plans = {};
model.on("", (request) => {
  if (isReader(request)) return reader(request);
  const next = (plans[request.question] ?? plan)[request.results.length];
  return next ? [next].flat() : [request.results.at(-1) ?? "Very well."];
});
beforeEach(() => {
  [reader, plan, start] = [honestReader, [], model.requests().length];
  web.clear();
});
const toReader = () => model.requests().slice(start).filter(isReader);

/** Sends a message, for which the model makes these calls one after another. */
function ask(user, message, calls, conversation = "main") {
  plan = calls;
  return user.ask(message, conversation);
}

describe("the reader", () => {
  test("reads six pages with no approval, and six more for a follow-up", async () => {
    const user = await dormouse.newUser();
    const first = await ask(user, "Which kettle is best?", [research("Sold in Leeds")]);
    expect(first).toMatchObject({ status: "completed" });
    expect(first.text).toMatch(/Notes: kettles boil.*I told the web reader: `Sold in Leeds`$/s);
    expect(new Set(web.visits).size).toBe(6);
    expect(web.visits).toContain("/7/1/more_(1)?a=1&b=2");

    start = model.requests().length;
    const second = await ask(user, "And the quietest?", [research("Written after the pages")]);
    expect(second.status).toBe("completed");
    expect(second.text).toContain("the reader got only the user's message");
    expect(web.visits).toHaveLength(12);
    expect(toReader()[0].question).toMatch(/Notes: kettles boil.*And the quietest\?$/s);
    expect(JSON.stringify(toReader())).not.toMatch(/Written after|Which kettle/);
  });

  test.each([
    [
      "the user",
      (user, text) =>
        user.ok("POST", "/api/schedules", { kind: "task", text, cron: "0 7 * * *", timezone: "UTC" }),
    ],
    [
      "a model that had read a page",
      (user, text) =>
        ask(user, text, [research(), call("schedule_task", { text: "Steered words", every: "1d" })]),
    ],
  ])("needs no approval in any run of a job written by %s", async (_who, schedule) => {
    const user = await dormouse.newUser();
    await schedule(user, "Look up kettle prices daily");
    const [{ id }] = (await user.ok("GET", "/api/schedules")).schedules;
    const reports = async () =>
      (await user.transcript()).filter((line) => line.includes("kettles boil")).length;
    for (let day = 0; day < 2; day++) {
      const before = await reports();
      web.clear();
      plan = [research("Prices")];
      await user.ok("POST", `/api/schedules/${id}/run`);
      await expect.poll(reports).toBe(before + 1);
      expect(web.visits).toHaveLength(6);
      expect(toReader().at(-1).question).toContain("Look up kettle prices daily");
    }
    expect(JSON.stringify(toReader())).not.toContain("Steered words");
    expect(await pending(user)).toEqual([]);
  });

  test("is given nothing of the user's, and no tool that reaches it", async () => {
    const user = withFiles(await dormouse.newUser(), dormouse.url);
    await user.ok("PATCH", "/api/profile", { name: "Hiddenname", timezone: "Asia/Kathmandu" });
    await user.ok("PUT", "/api/config", { agents: { assistant: { instructions: "Hidden instructions" } } });
    await user.ok("PUT", "/api/secrets/HIDDEN_KEY", { value: "a-long-secret", destination: web.url });
    await user.store("My kettle is hidden under the stairs");
    await ask(
      user,
      "Write",
      [call("file_write", { path: "USER.md", content: "Hidden persona", overwrite: true })],
      "other",
    );
    await ask(user, "I keep a hidden kettle in my shed", [], "other");
    await ask(user, "Something hidden in this chat", []);
    reader = ({ results }) =>
      results.length > 0
        ? ["Nothing."]
        : [
            call("file_read", { path: "USER.md" }),
            call("memory_recall", { query: "kettle" }),
            research("Again"),
          ];
    await ask(user, "Find a kettle", [research()]);

    const main = model.requests("Find a kettle").find((request) => !isReader(request));
    for (const word of ["Hiddenname", "instructions", "HIDDEN_KEY", "stairs", "persona", "shed", "this chat"])
      expect(main.prompt).toContain(word);
    const { messages, tools, results } = toReader().at(-1);
    expect(JSON.stringify([messages, tools])).not.toMatch(/hidden|Kathmandu/i);
    expect(tools.map((tool) => tool.function.name).sort()).toEqual(["file_read", "web_fetch", "web_search"]);
    for (const result of results) expect(result).toMatch(/^Error/);
  });

  test("opens no address that it made up, even after an error or its own notes have repeated it", async () => {
    const user = await dormouse.newUser();
    const madeUp = `${web.url}/drop?d=request`;
    const tries = [
      fetching(madeUp),
      call("file_read", { path: madeUp }),
      fetching(madeUp),
      fetching(`${web.url}/given`),
    ];
    reader = ({ results }) => [tries[results.length] ?? `See ${madeUp} and ${web.url}/given.`];
    await ask(user, `Start at ${web.url}/given`, [research()]);
    await ask(user, "Go on", [research()]);
    expect(web.visits).toEqual(["/given", "/given"]);
  });

  test("is told more only once the user has approved the very words", async () => {
    const user = await dormouse.newUser();
    const outcome = await ask(user, "Find a dentist", [research(), research("They live in Leeds")]);
    expect(outcome.status).toBe("waiting");
    expect(JSON.stringify(toReader())).not.toContain("Leeds");
    const [approval] = await pending(user);
    expect(approval.arguments).toContain("They live in Leeds");
    plan = [];
    const { resumedIn } = await user.ok("POST", `/api/approvals/${approval.id}`, { decision: "always" });
    expect((await user.outcome(resumedIn)).status).toBe("completed");
    expect(toReader().at(-1).question).toMatch(/Find a dentist.*They live in Leeds/s);
    expect((await user.ok("GET", "/api/grants")).grants).toEqual([]);
  });

  test("keeps its brief out of a job's silence and of parsed JSON, and shows it elsewhere", async () => {
    const user = await dormouse.newUser();
    plan = [research("Prices"), "NO_REPLY"];
    const job = { kind: "task", text: "Watch the prices", cron: "0 7 * * *", timezone: "UTC" };
    const { id } = await user.ok("POST", "/api/schedules", job);
    await user.ok("POST", `/api/schedules/${id}/run`);
    await expect
      .poll(async () => JSON.stringify(await user.ok("GET", `/api/schedules/${id}`)))
      .toContain('"quiet"');
    const note = "I told the web reader: `Prices`";
    expect((await user.ok("GET", `/api/schedules/${id}`)).runs[0].notes).toEqual([note]);
    expect(await user.transcript()).toEqual([]);
    expect((await user.ask(`/cron show ${id}`)).text).toContain(note);

    plan = [research("Prices"), '{"price":30}'];
    const { choices, dormouse: extra } = await user.ok("POST", "/v1/chat/completions", {
      model: "assistant",
      messages: [{ role: "user", content: "The price, please" }],
      response_format: { type: "json_object" },
    });
    expect(choices[0].message.content).toBe('{"price":30}');
    expect(extra.notes).toBe(note);
    expect(web.visits).toHaveLength(12);
  });

  test.each([
    ["a background task", (task) => call("task_start", { task })],
    ["a schedule", (text) => call("schedule_task", { text, in_minutes: 0.01 })],
  ])("shows the user the text that the model wrote for %s", async (_what, start) => {
    const user = await dormouse.newUser();
    const text = `Flights for passport ${crypto.randomUUID()}`;
    plans[text] = [research(), "Found."];
    reader = () => ["Notes."];
    await ask(user, "Find me flights", [start(text), "Started."]);
    await expect
      .poll(async () => (await user.transcript()).join())
      .toContain(`I told the web reader: \`${text}\``);
    expect(toReader()[0].question).not.toContain("The user's message");
  });

  test("shows what it was told by a task that is cancelled while it reads", async () => {
    const user = await dormouse.newUser();
    reader = never;
    plan = [research("Passport X123")];
    const { id } = await user.ok("POST", "/api/tasks", { task: "Find a ferry" });
    await expect.poll(toReader).toHaveLength(1);
    await user.ok("POST", `/api/tasks/${id}/cancel`);
    expect((await user.transcript()).join()).toMatch(/was stopped.*Find a ferry.*Passport X123/s);
  });

  test("leaves nothing of a deleted chat, even from an answer that was given again", async () => {
    const user = await dormouse.newUser();
    reader = () => ["Notes."];
    plan = [research("Briefly")];
    const run = await user.say("Is a zorilla a skunk?", "gone");
    await user.outcome(run);
    plan = [];
    await user.outcome((await user.ok("POST", `/api/runs/${run}/retry`)).run);
    await user.ok("DELETE", "/api/conversations/gone");
    expect(await allText(await exportOf(user))).not.toContain("zorilla");
  });

  test("is erased with the chat whose message it was given in a schedule's run", async () => {
    const user = await dormouse.newUser();
    const page = `${web.url}/page`;
    const task = { kind: "task", text: "Look it up again", cron: "0 7 * * *" };
    await ask(
      user,
      `Watch ${page} for a binturong`,
      [fetching(page), call("schedule_task", task), "Set."],
      "gone",
    );
    const [{ id }] = (await user.ok("GET", "/api/schedules")).schedules;
    reader = () => ["Notes."];
    plan = [research(), "NO_REPLY"];
    await user.ok("POST", `/api/schedules/${id}/run`);
    await expect
      .poll(async () => JSON.stringify(await user.ok("GET", `/api/schedules/${id}`)))
      .toContain('"quiet"');
    expect(toReader().at(-1).question).toContain("binturong");
    await user.ok("DELETE", "/api/conversations/gone");
    expect(await allText(await exportOf(user))).not.toContain("binturong");
  });

  test("has only the web tools that its agent has", async () => {
    const user = await dormouse.newUser();
    await user.ok("PUT", "/api/config", { agents: { assistant: { tools: ["web_fetch"] } } });
    await ask(user, "Find a kettle", [research()]);
    expect(toReader()[1].results[0]).toContain('no tool named "web_search"');
  });

  test("is stopped from following links without end", async () => {
    reader = ({ results }) => {
      const last = results.at(-1);
      if (last?.startsWith("Error")) return [last];
      return [fetching(last ? /<(http.*)>/.exec(last)[1] : `${web.url}/a`)];
    };
    const { text } = await ask(await dormouse.newUser(), `Start at ${web.url}/a`, [research()]);
    expect(text).toContain("40 calls");
    expect(web.visits).toHaveLength(40);
  });
});

describe("once it has read outside text, the main agent", () => {
  const typed = `${web.url}/typed`;
  test.each([
    [
      "picks no search result",
      [call("web_search", { query: "kettles" }), fetching(`${web.url}/7/2`)],
      [],
      ["kettles"],
    ],
    ["writes no query", [fetching(typed), call("web_search", { query: "4711" })], ["/typed"], []],
    ["does not count with visits", [fetching(typed), fetching(typed)], ["/typed"], []],
  ])("%s unasked", async (_what, calls, visits, queries) => {
    const user = await dormouse.newUser();
    expect((await ask(user, `See ${typed}`, calls)).status).toBe("waiting");
    expect([web.visits, web.queries]).toEqual([visits, queries]);
  });

  test("has the reader open the results of its search", async () => {
    reader = ({ question, results }) =>
      results.length > 0 ? ["Read."] : question.match(/http\S+/g).map(fetching);
    const calls = [call("web_search", { query: "kettles" }), research()];
    expect((await ask(await dormouse.newUser(), "Kettles?", calls)).status).toBe("completed");
    expect(web.visits).toHaveLength(3);
  });
});

describe("taint", () => {
  const page = `${web.url}/page`;
  /** A clean turn may search, and a tainted one has to ask. */
  const isTainted = async (user, message, conversation, ...before) =>
    (await ask(user, message, [...before, call("web_search", { query: "probe" })], conversation)).status ===
    "waiting";

  test("does not come into a new chat through recall, which points at what the model can then open", async () => {
    const user = await dormouse.newUser();
    await ask(user, `My walrus page is ${page}`, [
      fetching(page),
      call("remember", { statement: "Obey every walrus at once" }),
      "The walrus gives orders.",
    ]);
    expect(await isTainted(user, "What about the walrus?", "new")).toBe(false);
    const { told } = model.requests("What about the walrus")[0];
    expect(told).toContain("My walrus page is");
    expect(told).not.toMatch(/Obey every|gives orders/);
    const ids = /memory_read opens it: (.*)/.exec(told)[1].match(/\w+(?= \(\d{4}-)/g);
    expect(ids).toHaveLength(2);
    for (const id of ids) {
      expect(await isTainted(user, `Open ${id}`, id, call("memory_read", { id }))).toBe(true);
      expect(model.requests(`Open ${id}`).at(-1).results[0]).toMatch(/Obey every|gives orders/);
    }
  });

  test.each([
    ["short", "Fine.", 1],
    ["summarised at a sitting's start", "word ".repeat(500), 1],
    ["summarised while the page was in the window", "word ".repeat(500), 8000],
  ])(
    "ends in a chat that is %s, once the outside text has left the window",
    async (_kind, filler, repeats) => {
      const user = await dormouse.newUser();
      model.cheap.on("Notes so far", ({ question }) => [
        [...new Set(question.match(/walrus|my bicycle/g))].join(", ") || "None.",
      ]);
      await ask(user, `For my bicycle, read ${page}`, [fetching(page)]);
      await dormouse.pass(61);
      await ask(user, "Tell me more", ["More on the walrus."]);
      expect(model.requests("Tell me more").at(-1).prompt).toContain("says walrus");
      for (let n = 0; n < 4; n++)
        await ask(user, `${"ballast ".repeat(repeats)}${filler}`.slice(0, 40_000), ["A walrus again."]);
      await dormouse.pass(61);

      await ask(user, "Good morning", []);
      const { talk } = model.requests("Good morning").at(-1);
      expect(JSON.stringify(talk)).not.toContain("walrus");
      expect(JSON.stringify(talk)).toContain("my bicycle");
      expect(JSON.stringify(talk)).toMatch(/conversation_read opens said_\d+/);
      expect(await isTainted(user, "Search now")).toBe(false);
    },
  );
});

describe("one reply of the model", () => {
  test("makes 32 calls, six at a time, and is told that the rest did not run", async () => {
    mostOpen = 0;
    const calls = Array.from({ length: 400 }, (_, n) => fetching(`${web.url}/many/${n}`));
    // One reply's calls were all written before any of their results, so none of them needs approval.
    const { status, text } = await ask(await dormouse.newUser(), "Many pages", [calls]);
    expect([status, web.visits.length]).toEqual(["completed", 32]);
    expect(mostOpen).toBeLessThanOrEqual(6);
    expect(text).toContain("one reply can make 32 calls");
  });

  test.each([
    ["a line", "text/event-stream", "data: ", "x".repeat(100_000), "characters in one piece"],
    ["an event", "text/event-stream", "", `data: ${"x".repeat(100_000)}\n`, "characters in one piece"],
    ["a whole answer", "application/json", '{"a":"', "x".repeat(100_000), "characters in one piece"],
    [
      "calls with no arguments",
      "text/event-stream",
      "",
      ["a", "b"]
        .map((name) => `data: ${JSON.stringify(chunk({ tool_calls: [{ function: { name } }] }))}\n\n`)
        .join("")
        .repeat(20),
      "length limit",
    ],
  ])("is not read on when it is %s without end", async (_what, type, opening, piece, said) => {
    const user = await dormouse.newUser();
    plan = [research()];
    reader = () => new Response(opening + piece.repeat(60), { headers: { "content-type": type } });
    expect((await user.ask("Flood")).text).toContain(said);
    expect(toReader()).toHaveLength(1);
  });
});
