import { expect, test } from "vitest";
import { resolveModel } from "../../src/actor/models/models.ts";
import { newUser } from "../support/actor.ts";

const windowOf = (user, name) =>
  user.inside((actor) => resolveModel(actor, { name, cause: "chat" }).windowTokens);
const learn = (user, name, tokens) =>
  user.inside((actor) => resolveModel(actor, { name, cause: "chat" }).learnWindow(tokens));

test("a window's real size outlasts a restart, only shrinks, and is kept from other accounts", async () => {
  const [user, other] = [await newUser(), await newUser()];
  const configured = await windowOf(user);
  await learn(user, undefined, 6000);
  await learn(user, undefined, 7000);
  await learn(user, undefined, Number.NaN);
  await user.crash();
  expect(await windowOf(user)).toBe(6000);
  expect(await windowOf(other)).toBe(configured);
});

test("a real size belongs to one model at one endpoint, and is dropped when its setting changes", async () => {
  const user = await newUser();
  const configure = (context_tokens) =>
    user.ok("PUT", "/api/config", {
      models: {
        mine: { id: "a", base_url: "https://one.example/v1", context_tokens },
        sibling: { id: "b", base_url: "https://one.example/v1", context_tokens },
        twin: { id: "a", base_url: "https://two.example/v1", context_tokens },
      },
    });
  await configure(50_000);
  await learn(user, "mine", 8192);
  expect(await windowOf(user, "mine")).toBe(8192);
  expect(await windowOf(user, "sibling")).toBe(50_000);
  expect(await windowOf(user, "twin")).toBe(50_000);

  await configure(64_000);
  expect(await windowOf(user, "mine")).toBe(64_000);
});
