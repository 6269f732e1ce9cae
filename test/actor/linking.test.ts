import { expect, test, vi } from "vitest";
import { links } from "../../src/actor/account/tables.ts";
import { parseLinkCode, redeemLinkCode } from "../../src/actor/linking/codes.ts";
import { amendMemory, createMemory, linkMemories, reviseMemory } from "../../src/cortex/memory/memories.ts";
import { OWNER_VIEW } from "../../src/cortex/scope.ts";
import { edges, heads, messages } from "../../src/cortex/tables.ts";
import { fact, newUser } from "../support/actor.ts";

const COUNT = 160;

/** A web account, and the account of someone whom a channel calls `subject`. */
async function pair() {
  const subject = crypto.randomUUID();
  const [home, other] = [await newUser(), await newUser(subject)];
  const { code } = await home.ok("POST", "/api/links/code");
  const redeem = () =>
    home.inside((actor) =>
      redeemLinkCode.run(actor, {
        code: parseLinkCode(actor.env, code),
        channel: "dormouse",
        subject,
        askedIn: null,
      }),
    );
  const linked = () =>
    expect
      .poll(async () => (await home.ok("GET", "/api/links")).links, { timeout: 50_000 })
      .toMatchObject([{ status: "linked" }]);
  return { home, other, redeem, linked };
}

/** What must be the same on both sides of a move, with each memory's source as its words. */
const contents = (user) =>
  user.inside(({ db }) => {
    const said = db
      .select()
      .from(messages)
      .orderBy(messages.seq)
      .all()
      .filter(({ id }) => id.startsWith("old"));
    return {
      said: said.map(({ id, text, at }) => ({ id, text, at })),
      edges: db.select().from(edges).all(),
      memories: db
        .select()
        .from(heads)
        .orderBy(heads.id)
        .all()
        .map(({ id, head, origin, version: { source: _, ...version } }) => ({
          id,
          head,
          version,
          source: said.find(({ seq }) => seq === origin)?.text,
        })),
    };
  });

test("an account of many pages arrives whole and once, though the move fails in the middle of one", async () => {
  const { home, other, redeem, linked } = await pair();
  const history = (prefix, length) => ({
    conversations: [
      {
        name: "main",
        messages: Array.from({ length }, (_, n) => ({
          id: `${prefix}${n}`,
          role: "user",
          text: `${prefix} message ${n}`,
          at: new Date(n).toISOString(),
        })),
      },
    ],
  });
  await home.ok("POST", "/api/conversations/import", history("own", 7));
  await other.ok("POST", "/api/conversations/import", history("old", COUNT));
  await other.inside(({ db }) => {
    const ids = Array.from({ length: COUNT }, (_, n) =>
      createMemory(db, OWNER_VIEW, { ...fact(`Fact ${n}`), source: n + 1, untrusted: n % 7 === 0 }),
    );
    for (const [n, to] of ids.slice(1).entries())
      linkMemories(db, OWNER_VIEW, { from: ids[n], type: "references", to });
    reviseMemory(db, OWNER_VIEW, ids[1], fact("Fact revised"));
    amendMemory(db, OWNER_VIEW, ids[2], { scope: "room:matrix:!a", tombstoned: true });
  });
  const before = await contents(other);

  const exec = (statement) => home.inside(({ db }) => void db.$client.sql.exec(statement));
  await exec(
    "CREATE TRIGGER fault BEFORE INSERT ON heads WHEN NEW.key = 75 BEGIN SELECT RAISE(ABORT, 'fault'); END",
  );
  await redeem();
  await expect
    .poll(() => home.inside(({ db }) => db.select().from(links).get().progress?.mover))
    .toBe("memories");
  expect((await other.request("GET", "/api/journal/root")).status).toBe(503);
  await home.crash();
  await exec("DROP TRIGGER fault");
  await redeem();
  await linked();

  expect(await contents(home)).toEqual(before);
  expect(await home.ok("POST", "/api/journal/verify")).toMatchObject({ ok: true });
  expect((await other.request("GET", "/api/journal/root")).body.error.code).toBe("moved");
});

test("the web account's settings win, and the other's free names are added", async () => {
  const { home, other, redeem, linked } = await pair();
  await home.ok("PUT", "/api/config", { agents: { coder: { role: "From the web" } } });
  await other.ok("PUT", "/api/config", { agents: { coder: { role: "Theirs" }, cook: { role: "Cooks" } } });
  await redeem();
  await linked();
  expect((await home.ok("GET", "/api/config")).agents).toMatchObject({
    coder: { role: "From the web" },
    cook: { role: "Cooks" },
  });
  expect(await home.use("file_grep", { pattern: "Theirs" })).toMatch(/linked-\w+\/\.config\.json/);
});

test("a code lapses after a quarter of an hour", async () => {
  const { home, redeem } = await pair();
  vi.setSystemTime(Date.now() + 16 * 60_000);
  await redeem().finally(() => vi.useRealTimers());
  expect((await home.ok("GET", "/api/links")).links).toEqual([]);
});
