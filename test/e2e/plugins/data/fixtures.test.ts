// What each release stored and exported must open whole in this version. `npm run fixtures` adds a release's.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { version } from "../../../../package.json";
import { exportOf, forge, importInto, unzip } from "../../../support/archive.ts";
import { errorsIn, startDormouse } from "../../../support/dormouse.ts";
import { SECRET } from "../../../support/full-account.ts";
import { serve } from "../../../support/serve.ts";
import { countRows, FIXTURES, sheetsOf, viewOf } from "../../../support/stored-account.ts";
import { visitor } from "../../../support/visitor.ts";

/** Rows that go when their work is done or their time is up. */
const PASSING = /\.(agenda|marks|tries|session|verification|webhook_deliveries)$/;

const homeserver = await serve(() => Response.json({}));
afterAll(homeserver.stop);

async function start() {
  const matrix = {
    MATRIX_HOMESERVER_URL: homeserver.url,
    MATRIX_SERVER_NAME: "localhost",
    MATRIX_AS_TOKEN: "the-appservice-token",
    MATRIX_HS_TOKEN: "the-homeserver-token",
  };
  // The account names servers that are long gone, whose ports may be anyone's by now.
  const dormouse = await startDormouse(matrix, undefined, { sealed: true });
  onTestFinished(dormouse.stop);
  return dormouse;
}

async function stoppedWith(storage) {
  const dormouse = await start();
  await dormouse.kill();
  for (const [path, bytes] of Object.entries(await unzip(storage))) {
    mkdirSync(dirname(join(dormouse.directory, path)), { recursive: true });
    writeFileSync(join(dormouse.directory, path), bytes);
  }
  return dormouse;
}

async function expectWorking(api, { root }) {
  expect(await api.ok("POST", "/api/journal/rebuild")).toMatchObject({ root });
  const found = async (words) => (await api.recall(words)).map(({ text }) => text).join("\n");
  expect(await found("boat")).toContain("Marzipan");
  expect(await found("Ghent")).toContain("To Ghent?");
  expect(await found("xylophone")).not.toContain("xylophone");
  await expect
    .poll(async () => JSON.stringify(await api.ok("GET", "/api/knowledge/search?q=berth")))
    .toContain("number 12");
  expect(await api.ask("Still there?")).toMatchObject({ status: "completed", text: "Echo: Still there?" });
}

test("this version has its fixtures", () => expect(readdirSync(FIXTURES)).toContain(version));

describe.for(readdirSync(FIXTURES))("made by %s", (release) => {
  const read = (name) => readFileSync(join(FIXTURES, release, name));
  const { signIn, key, hook, unread, seen, imported } = JSON.parse(read("account.json"));

  test("a stored account keeps every row, shows what it showed, and its credentials and keys work", async () => {
    const dormouse = await stoppedWith(read("storage.zip"));
    const before = countRows(dormouse.directory);
    await dormouse.start();

    const browser = visitor(dormouse);
    expect((await browser.signIn(signIn)).status).toBe(200);
    const api = await browser.api();
    expect(await viewOf(api)).toMatchObject(seen);
    await expectWorking(dormouse.as(key), seen["journal/root"]);
    expect((await dormouse.as(undefined).request("POST", hook, { waves: 3 })).status).toBe(202);
    // Only a secret that can be unsealed is recognised.
    const quoting = await api.request("PATCH", "/api/config", { commands: { quote: SECRET } });
    expect(quoting.body.error.message).toContain('the value of the secret "HARBOUR"');

    await dormouse
      .as("the-homeserver-token")
      .ok("PUT", "/_matrix/app/v1/transactions/1", { events: [unread.event] });
    await expect
      .poll(async () => `${(await unzip(await exportOf(api)))["data/matrix_log.jsonl"]}`)
      .toContain(unread.text);

    expect(errorsIn(dormouse.log).filter((line) => line.includes("SQLITE"))).toEqual([]);
    await dormouse.kill();
    const after = countRows(dormouse.directory);
    const shrunk = Object.keys(before).filter(
      (table) => !PASSING.test(table) && !(after[table] >= before[table]),
    );
    expect(shrunk).toEqual([]);
  });

  test("an export imports with every row, and shows what its account showed", async () => {
    const dormouse = await start();
    const api = await dormouse.newUser();
    expect(await importInto(dormouse, api, read("export.zip"))).toMatchObject({ status: 200 });

    // Conversations from chat apps join those of the web.
    const { conversations, ...same } = seen;
    const view = await viewOf(api);
    expect(view).toMatchObject(same);
    expect(view.conversations.conversations).toEqual(
      expect.arrayContaining(conversations.conversations.map((each) => expect.objectContaining(each))),
    );
    const sheets = await sheetsOf(api);
    expect(Object.keys(imported).filter((name) => !(sheets[name] >= imported[name]))).toEqual([]);
    await expectWorking(api, seen["journal/root"]);
  });
});

describe("text that 0.1.0 indexed by whole words", () => {
  const read = (name) => readFileSync(join(FIXTURES, "0.1.0", name));
  const { key, seen } = JSON.parse(read("account.json"));
  const texts = async (api, query) => (await api.recall(query)).map(({ text }) => text);

  /** The fixture is in English, so this gives its copy other languages, with the entries that 0.1.0 made of them. */
  function addForeignText(db) {
    const reword = (table, index, where, text, terms) => {
      const { key } = db.prepare(`UPDATE ${table} SET text = ? WHERE ${where} RETURNING key`).get(text);
      const { id } = db.prepare(`SELECT id FROM ${index}_docsize WHERE id / 256 = ?`).get(key);
      db.prepare(`DELETE FROM ${index} WHERE rowid = ?`).run(id);
      db.prepare(`INSERT INTO ${index} (rowid, tokens) VALUES (?, ?)`).run(id, terms);
    };
    reword("heads", "heads_index", "text LIKE '%Marzipan%'", "Kedimin adı Pamuk", "+_ kedimin_ adi_ pamuk_");
    reword(
      "knowledge_passages",
      "knowledge_index",
      "text LIKE '%number 12%'",
      "Der Liegeplatz ist frei",
      "old",
    );
    const say = db.prepare(`INSERT INTO messages (conversation, id, role, text, at, scope)
      VALUES (1, ?1, 'user', ?1, 1, 'owner') RETURNING seq`);
    const index = db.prepare("INSERT INTO messages_index (rowid, tokens) VALUES (?, ?)");
    db.exec("BEGIN");
    for (let n = 0; n < 1000; n++)
      index.run(say.get(`Der Zahnarzttermin ${n}`).seq * 256n, `+_ der_ zahnarzttermin_ ${n}_`);
    index.run(say.get("Ich wohne in München").seq * 256n, "+_ ich_ wohn_ in_ munchen_");
    // A client's copy of a conversation has no entry, and must not get one.
    db.exec(`UPDATE messages SET conversation = 2 WHERE seq = ${say.get("Eine Kopie aus München").seq}`);
    db.exec("COMMIT");
  }

  test("is indexed again unasked, while search works and the root stays", async () => {
    const dormouse = await stoppedWith(read("storage.zip"));
    {
      using db = dormouse.openActor("marzipan");
      addForeignText(db);
    }
    await dormouse.start();
    const api = dormouse.as(key);
    const misses = [];
    await expect
      .poll(
        async () => {
          for (const word of ["München", "Zahnarzttermin", "Pamuk"])
            if ((await texts(api, word)).length === 0) misses.push(word);
          return JSON.stringify(await api.ok("GET", "/api/knowledge/search?q=Platz"));
        },
        { timeout: 30_000 },
      )
      .toContain("Der Liegeplatz ist frei");
    expect(misses).toEqual([]);
    expect((await texts(api, "Muenchen"))[0]).toBe("Ich wohne in München");
    expect((await texts(api, "Muenchen")).join()).not.toContain("Kopie aus");
    expect((await texts(api, "Zahnarzt 7")).slice(0, 3)).toContain("Der Zahnarzttermin 7");
    expect((await texts(api, "kedi"))[0]).toContain("Kedimin adı Pamuk");
    expect(await api.ok("GET", "/api/journal/root")).toMatchObject(seen["journal/root"]);
  });

  test("is found in its new forms as soon as its export is imported", async () => {
    const dormouse = await start();
    const api = await dormouse.newUser();
    const reword = (line) => (line.text === "To Ghent?" ? { ...line, text: "Ich wohne in München" } : line);
    const archive = await forge(await unzip(read("export.zip")), { messages: (lines) => lines.map(reword) });
    expect(await importInto(dormouse, api, archive)).toMatchObject({ status: 200 });
    expect(await texts(api, "Muenchen")).toContain("Ich wohne in München");
  });
});
