// `npm run fixtures`: stores an account as this version makes it, for test/e2e/plugins/data/fixtures.test.ts to open.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { exportOf, importInto } from "../support/archive.ts";
import { errorsIn, startDormouse } from "../support/dormouse.ts";
import { zipOf } from "../support/exports.ts";
import { startEverything, useEverything } from "../support/full-account.ts";
import { eventually } from "../support/household.ts";
import { countRows, FIXTURES, objectFiles, sheetsOf, viewOf } from "../support/stored-account.ts";

/** Every other table must have a row, so that a new feature cannot be left out of the fixtures. */
const MAY_BE_EMPTY = {
  "hold work only while it is under way": [
    "Actor.outbox",
    "Actor.moved_keys",
    "Actor.matrix_unopened",
    "Actor.telegram_pending",
    "Room.agenda",
    "Room.held",
    "Room.handovers",
    "Accounts.agenda",
  ],
  "hold what expires within a day": [
    "Actor.matrix_unreadable_notices",
    "Accounts.links",
    "Accounts.verification",
  ],
};

const world = await startEverything();
const { matrix, dormouse } = world;
afterAll(world.stop);

test(`makes ${FIXTURES}/${version}`, async () => {
  const { browser, owner, key, hook } = await useEverything(world);
  await matrix.push("PUT", "transactions/damaged", { events: [{ event_id: "$damaged" }] });

  const { seen, exported } = await atRest(owner.api);
  expect(errorsIn(dormouse.log)).toEqual([]);
  await dormouse.kill();
  const unread = await sendUnread(owner, "Sent while it was down");

  const rows = countRows(dormouse.directory);
  const excused = Object.values(MAY_BE_EMPTY).flat();
  expect(Object.keys(rows)).toEqual(expect.arrayContaining(excused));
  expect(
    Object.keys(rows).filter((table) => rows[table] === 0 && !excused.includes(table)),
    "Use these tables' features in test/support/full-account.ts, or say in MAY_BE_EMPTY why not",
  ).toEqual([]);

  const folder = join(FIXTURES, version);
  const files = objectFiles(dormouse.directory).map((path) => [
    path,
    readFileSync(join(dormouse.directory, path)),
  ]);
  const account = { signIn: browser.form, key, hook, unread, seen, imported: await importedOf(exported) };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "storage.zip"), await zipOf(Object.fromEntries(files)));
  writeFileSync(join(folder, "export.zip"), exported);
  writeFileSync(join(folder, "account.json"), `${JSON.stringify(account, null, 2)}\n`);
});

/** Background work goes on for a while, and the view and the export must show one moment. */
async function atRest(api) {
  const due = () => {
    using db = dormouse.openActor("marzipan");
    return db.prepare("SELECT job FROM agenda WHERE due < ?").all(Date.now() + 90_000);
  };
  await expect.poll(due, { timeout: 120_000, interval: 1000 }).toEqual([]);
  const [seen, exported] = [await viewOf(api), await exportOf(api)];
  expect(await viewOf(api)).toEqual(seen);
  return { seen, exported };
}

/** An encrypted event that the stored keys must open. */
async function sendUnread(owner, text) {
  const id = await owner.say(owner.dm, text);
  const event = await eventually(() => owner.call("GET", `rooms/${owner.dm}/event/${id}`));
  return { text, event };
}

/** Some sheets are only for reading, so this is what a later version's import must not fall short of. */
async function importedOf(exported) {
  const other = await startDormouse({}, undefined, { sealed: true });
  onTestFinished(other.stop);
  const user = await other.newUser();
  expect(await importInto(other, user, exported)).toMatchObject({ status: 200 });
  return sheetsOf(user);
}
