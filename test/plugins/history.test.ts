import { afterEach, expect, test, vi } from "vitest";
import { withStaged } from "../../src/actor/http/temp-storage.ts";
import { newUser } from "../support/actor.ts";
import { claudeChat } from "../support/exports.ts";

afterEach(() => vi.useRealTimers());

const staged = (user) => user.inside(({ db }) => [...db.$client.kv.list()].length);

test("no copy of an uploaded export stays, whether it was imported or refused", async () => {
  const user = await newUser();
  const chat = claudeChat("Door", "marzipan ".repeat(150_000));
  const send = async (file) => (await user.request("POST", "/api/conversations/import/file", file)).status;
  expect([await send([chat, {}]), await staged(user)]).toEqual([400, 0]);
  expect([await send([chat]), await staged(user)]).toEqual([200, 0]);
});

test("the copy that a crash leaves behind is removed by the alarm", async () => {
  const user = await newUser();
  await user.inside(
    (actor) =>
      new Promise((reached) => {
        void withStaged(actor, [new Uint8Array(1_500_000)], () => new Promise(() => reached()));
      }),
  );
  await user.crash();
  expect(await staged(user)).toBe(2);

  vi.setSystemTime(await user.alarm());
  await user.inside(({ agenda }) => agenda.onAlarm());
  expect(await staged(user)).toBe(0);
});
