// Loaded now, since vitest takes seconds over it, and a turn that waited for that would time a test out.
import { noteRawWrite } from "../../src/platform/db/cache.ts";
import "openai";
import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { vi } from "vitest";
import { accountId } from "../../src/actor/account/identity.ts";
import { issueToken } from "../../src/router/tokens.ts";
import { client } from "./client.ts";
import { scriptedModel } from "./scripted-model.ts";
import router from "./worker.ts";

export const model = scriptedModel();
vi.stubGlobal("fetch", (...args) => model.fetch(new Request(...args)));

/** Runs `look` in a new account's object, with its database and a way to run raw SQL. */
export async function inCortex(look) {
  return (await newUser()).inside(({ db }) =>
    look(db, (sql, ...values) => {
      noteRawWrite(db, "");
      return db.$client.sql.exec(sql, ...values).toArray();
    }),
  );
}

export const fact = (statement) => ({ data: { type: "fact", statement }, author: "user" });

/** A user of the HTTP API whose Actor a test can also look into. */
export async function newUser(subject = crypto.randomUUID()) {
  const stub = () => env.ACTOR.getByName(accountId("dormouse", subject));
  const inside = async (look) =>
    (await runInDurableObject(stub(), (object) => object.perform("inside", look))).output;
  return {
    ...client((path, init) => router.request(path, init, env), await issueToken(env, "user", subject)),
    inside,
    alarm: () => inside(({ db }) => db.$client.getAlarm()),
    /** Drops the object and all that it holds in memory, once its writes are stored. */
    async crash() {
      await inside(({ db }) => db.$client.sync());
      await runInDurableObject(stub(), (_object, state) => state.abort("crash")).catch(() => {});
    },
    /** The rows that the Actor reads and writes while `work` runs. */
    async rowsOf(work) {
      const spy = await inside(({ db }) => vi.spyOn(db.$client.sql, "exec"));
      await work();
      return inside(() => {
        const cursors = spy.mock.results.map(({ value }) => value);
        spy.mockRestore();
        const total = (key) => cursors.reduce((sum, cursor) => sum + cursor[key], 0);
        return { read: total("rowsRead"), written: total("rowsWritten") };
      });
    },
  };
}
