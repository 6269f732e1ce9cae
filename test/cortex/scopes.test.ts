import { afterEach, expect, test, vi } from "vitest";
import { requireMemory } from "../../src/cortex/access.ts";
import { findStoredMemory } from "../../src/cortex/journal/projection.ts";
import { verifyProof } from "../../src/cortex/journal/proofs.ts";
import { currentManifest } from "../../src/cortex/journal/roots.ts";
import { attestTurn, findAttestation } from "../../src/cortex/memory/attest.ts";
import { walkGraph } from "../../src/cortex/memory/graph.ts";
import { amendMemory, createMemory, linkMemories, reviseMemory } from "../../src/cortex/memory/memories.ts";
import { readSalienceFactors } from "../../src/cortex/memory/usage.ts";
import { appendMessage, makeRecallable } from "../../src/cortex/messages/messages.ts";
import { composeRecall } from "../../src/cortex/recall/compose.ts";
import { delegateView } from "../../src/cortex/recall/delegate.ts";
import { findMemories } from "../../src/cortex/recall/find.ts";
import { recall } from "../../src/cortex/recall/recall.ts";
import { OWNER_VIEW, PRIVATE_VIEW } from "../../src/cortex/scope.ts";
import { fact, inCortex } from "../support/actor.ts";

const SCOPES = ["owner", "agent:a", "agent:b", "team:t", "room:r"];
const only = (scope) => ({ reads: [scope], writes: scope });
const query = { text: "lantern", limit: 50, now: Date.now() };
const say = (db, scope, text) =>
  makeRecallable(db, [
    appendMessage(db, { conversation: 1, id: text, role: "user", text, at: 1, scope, run: null }),
  ]);

afterEach(() => vi.useRealTimers());

test.each(SCOPES)("no way of reading shows a view of %s anything else", (scope) =>
  inCortex((db) => {
    const frames = [{ verb: "find", kind: "asset", ref: "lantern" }];
    const ids = SCOPES.map((each) => {
      const text = `lantern of <${each}>`;
      say(db, each, text);
      createMemory(
        db,
        OWNER_VIEW,
        { data: { type: "constraint", statement: text, strength: "hard" }, author: "user" },
        { scope: each },
      );
      createMemory(
        db,
        OWNER_VIEW,
        { data: { type: "event", summary: text, outcome: "success" }, author: "user" },
        { scope: each },
      );
      return createMemory(db, OWNER_VIEW, fact(text), { scope: each, frames });
    });
    const mine = ids[SCOPES.indexOf(scope)];
    for (const to of ids.filter((id) => id !== mine))
      linkMemories(db, OWNER_VIEW, { from: mine, type: "contradicts", to });

    const view = only(scope);
    for (const result of [
      recall(db, view, query),
      composeRecall(db, view, query, 32_000),
      findMemories(db, view, { outdated: true }).toArray(),
      walkGraph(db, view, mine, { direction: "both", hops: 6 }),
    ]) {
      expect(new Set(JSON.stringify(result).match(/<[\w:]+>/g))).toEqual(new Set([`<${scope}>`]));
    }
  }),
);

test("a room's memory that a private one superseded shows neither in that room", () =>
  inCortex((db) => {
    const to = createMemory(db, only("room:r"), fact("old lantern"));
    linkMemories(db, OWNER_VIEW, {
      from: createMemory(db, OWNER_VIEW, fact("secret")),
      type: "supersedes",
      to,
    });
    expect(recall(db, only("room:r"), query)).toEqual([]);
  }));

test("a private turn reads a room's memory but cannot put anything there", () =>
  inCortex((db) => {
    const view = { ...PRIVATE_VIEW, reads: [...PRIVATE_VIEW.reads, "room:r"] };
    const shared = createMemory(db, only("room:r"), fact("lantern"));
    const own = createMemory(db, view, fact("private"));
    expect(requireMemory(db, view, shared).text).toBe("lantern");
    expect(() => reviseMemory(db, view, shared, fact("private words"))).toThrow("not changed");
    expect(() => amendMemory(db, view, own, { scope: "room:r" })).toThrow("Nothing can be stored");
  }));

test("a sub-agent gets what it was granted, with a proof, and a bounded place to write", () =>
  inCortex((db) => {
    const granted = createMemory(db, OWNER_VIEW, fact("lantern for the trip"), { tags: ["trip"] });
    const kept = createMemory(db, OWNER_VIEW, fact("lantern at home"));
    createMemory(db, OWNER_VIEW, fact("lantern of another agent"), { tags: ["trip"], scope: "agent:other" });
    say(db, "owner", "lantern");

    const { view, proof } = delegateView(db, PRIVATE_VIEW, { reads: [{ tag: "trip" }], writes: 2 });
    expect(verifyProof(currentManifest(db).root, proof)).toBe(true);
    expect(
      proof.memories.map(({ id, openings }) => [
        id,
        JSON.parse(openings.version.body).version.data.statement,
      ]),
    ).toEqual([[granted, "lantern for the trip"]]);
    expect(recall(db, view, query).map(({ memory }) => memory?.id)).toEqual([granted]);
    expect(() => requireMemory(db, view, kept)).toThrow("There is no memory");
    expect(() => reviseMemory(db, view, granted, fact("x"))).toThrow("not changed");
    expect(() => createMemory(db, view, fact("x"), { scope: "owner" })).toThrow("Nothing can be stored");

    for (const word of ["first", "second"]) createMemory(db, view, fact(word));
    expect(() => createMemory(db, view, fact("third"))).toThrow("only 2 memories");
    const nested = delegateView(db, view, { reads: [{}], writes: 9 }).view;
    expect([nested.granted.length, nested.quota]).toEqual([3, 2]);
  }));

test("a flood of violations is all refused, and only a burst of it is journaled", () =>
  inCortex((db, sql) => {
    const id = createMemory(db, OWNER_VIEW, fact("private"));
    const journaledAfterFlood = (pause) => {
      vi.setSystemTime(Date.now() + pause);
      for (let n = 0; n < 100; n++)
        expect(() => requireMemory(db, only("room:r"), id)).toThrow("There is no memory");
      return sql("SELECT 1 FROM journal WHERE kind = 'violation'").length;
    };
    expect([0, 500].map(journaledAfterFlood)).toEqual([20, 25]);
  }));

test("attestations come five at once, and then one a second", () =>
  inCortex((db) => {
    const id = createMemory(db, OWNER_VIEW, fact("lantern"));
    vi.setSystemTime(Date.now());
    const attested = (run) => {
      const offer = {
        id,
        text: "lantern",
        standing: readSalienceFactors(db, findStoredMemory(db, id)),
        found: true,
      };
      attestTurn(db, { run, outcome: "completed", question: "", answer: "lantern" }, [offer]);
      return findAttestation(db, run) !== undefined;
    };
    expect([..."abcdef"].map(attested)).toEqual([true, true, true, true, true, false]);
    vi.setSystemTime(Date.now() + 1000);
    expect([..."gh"].map(attested)).toEqual([true, false]);
  }));
