import { env } from "cloudflare:workers";
import { expect, test, vi } from "vitest";
import { apiAddress } from "../../src/actor/conversations/conversations.ts";
import { acceptMessage } from "../../src/actor/inbox/inbox.ts";
import { callActor } from "../../src/actor/interfaces/rpc.ts";
import { revokeAllAccess, revokeSessions, setSuspended } from "../../src/actor/lifecycle/revoke.ts";
import { builtInAccount, issueToken } from "../../src/router/tokens.ts";
import { model, newUser } from "../support/actor.ts";
import { client } from "../support/client.ts";
import router from "../support/worker.ts";

const as = (token) => client((path, init) => router.request(path, init, env), token);
const statusOf = async (user) => (await user.request("GET", "/api/me")).status;
const keyOf = async (user, terms) => as((await user.ok("POST", "/api/keys", { name: "key", ...terms })).key);

async function newAccount() {
  const subject = crypto.randomUUID();
  return {
    user: await newUser(subject),
    signIn: async (session) => as(await issueToken(env, "user", subject, session)),
    ask: (operation, input) => callActor(env, builtInAccount(subject), operation, input),
  };
}

test("checking a token or a key makes no query once the object is awake", async () => {
  const user = await newUser();
  for (const caller of [user, await keyOf(user)]) {
    await statusOf(caller);
    const queries = await user.inside(({ db }) => vi.spyOn(db.$client.sql, "exec"));
    expect(await statusOf(caller)).toBe(200);
    expect(queries).not.toHaveBeenCalled();
    queries.mockRestore();
  }
});

test("revoking everything ends earlier tokens and keys for good, and a token issued right after works", async () => {
  const { user, signIn, ask } = await newAccount();
  const key = await keyOf(user);
  expect(await statusOf(key)).toBe(200);
  await ask(revokeAllAccess);
  const later = await signIn();
  const statuses = () => Promise.all([user, key, later].map(statusOf));
  expect(await statuses()).toEqual([401, 401, 200]);
  await user.crash();
  expect(await statuses()).toEqual([401, 401, 200]);
});

test("revoking a session ends its tokens and no others", async () => {
  const { user, signIn, ask } = await newAccount();
  const callers = [await signIn("a"), await signIn("b"), await signIn("constructor"), await keyOf(user)];
  for (const session of ["a", "b"])
    await ask(revokeSessions, { sessions: [session], until: Date.now() + 900_000 });
  await user.crash();
  expect(await Promise.all(callers.map(statusOf))).toEqual([401, 401, 200, 200]);
});

test("a suspended account is refused and calls no model, and has everything back afterwards", async () => {
  const { user, ask } = await newAccount();
  const key = await keyOf(user);
  await ask(setSuspended, true);
  for (const caller of [user, key]) {
    expect(await caller.request("GET", "/api/me")).toMatchObject({
      status: 403,
      body: { error: { code: "suspended" } },
    });
  }
  const message = { id: "1", role: "user", text: "from a channel", scope: "owner" };
  const { run } = await user.inside((actor) => acceptMessage(actor, apiAddress(), message));
  await expect.poll(() => user.alarm()).toBeNull();

  await ask(setSuspended, false);
  expect(await key.outcome(run)).toEqual({ status: "failed", text: expect.stringContaining("suspended") });
  expect(model.requests("from a channel")).toEqual([]);
});
