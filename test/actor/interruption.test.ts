import { env } from "cloudflare:workers";
import { expect, test } from "vitest";
import { accountId } from "../../src/actor/account/identity.ts";
import { callActor } from "../../src/actor/interfaces/rpc.ts";
import { issueToken } from "../../src/router/tokens.ts";
import { newUser } from "../support/actor.ts";
import router from "../support/worker.ts";

test("a request whose object restarts under it gets 503, and works when it is sent again", async () => {
  const user = await newUser();
  const uploading = new TransformStream();
  const writer = uploading.writable.getWriter();
  void writer.write(new TextEncoder().encode("half of it")).catch(() => {});
  const headers = { Authorization: `Bearer ${user.token}` };
  const put = (body) => router.request("/api/files?path=note.txt", { method: "PUT", headers, body }, env);
  const answer = put(uploading.readable);
  await expect.poll(() => user.inside(({ calls }) => calls.open)).toBe(2);
  await user.crash();
  const refused = await answer;
  expect([refused.status, refused.headers.get("Retry-After")]).toEqual([503, "2"]);
  expect((await put("all of it")).ok).toBe(true);
});

test.each([
  [{ overloaded: true }, 503, "unavailable"],
  [{ retryable: true }, 503, "unavailable"],
  [{ remote: true }, 500, "internal"],
])("a call that the runtime fails with %o gets %i", async (marks, status, code) => {
  const perform = () => Promise.reject(Object.assign(new Error("The call failed."), marks));
  const headers = { Authorization: `Bearer ${await issueToken(env, "user", "someone")}` };
  const ACTOR = { getByName: () => ({ perform }) };
  const answer = await router.request("/api/conversations", { headers }, { ...env, ACTOR });
  expect([answer.status, (await answer.json()).error.code]).toEqual([status, code]);
});

test("an object that still runs the code before an operation asks its caller to come back", async () => {
  const asked = callActor(env, accountId("dormouse", "someone"), { name: "newer" }, null);
  await expect(asked).rejects.toMatchObject({ code: "unavailable", retryAfter: 60 });
});
