import { describe, expect, test } from "vitest";
import { Audit, hashOfPlan, signerFrom } from "../../src/intent/plans/envelope.ts";
import { checkTransition, PLAN_STATES } from "../../src/intent/plans/lifecycle.ts";

const document = { title: "To Ada" };
const other = { title: "To Eve" };
const [hash, otherHash] = [document, other].map(hashOfPlan);

describe("transitions", () => {
  const open = ["drafting", "proposed", "clarifying", "accepted", "executing"];
  const legal = [
    ...["drafting proposed", "proposed clarifying", "clarifying proposed", "proposed accepted"],
    ...["accepted executing", "executing completed"],
    ...open.flatMap((from) => [`${from} failed`, `${from} cancelled`]),
  ];
  const pairs = PLAN_STATES.flatMap((from) =>
    PLAN_STATES.map((to) => [from, to, legal.includes(`${from} ${to}`)]),
  );

  test.for(pairs)("from %s to %s is allowed: %s", ([state, to, allowed]) => {
    const objection = checkTransition(
      { act: "transition", to, by: "owner", hash },
      { state, hash, offered: null },
    );
    expect(objection).toBe(allowed ? undefined : `goes from ${state} to ${to}`);
  });
});

const signer = signerFrom(new Uint8Array(32).fill(7));

/** Signs whatever it is given, as a server that broke the rules would. */
function chain(...moves) {
  let last;
  return moves.map(([to, { document: carried, ...more } = {}]) => {
    const fields = {
      plan: "p_1",
      act: "transition",
      by: "dormouse",
      hash: last?.hash ?? null,
      at: "2027-01-01T00:00:00Z",
    };
    last = signer.sign({ ...fields, from: last?.to ?? null, to, previous: last?.signature ?? null, ...more });
    return { envelope: last, document: carried };
  });
}

function audit(sealed) {
  const checking = new Audit();
  for (const [n, each] of sealed.entries())
    checking.add({ seq: n + 1, kind: "envelope", subject: "p_1" }, JSON.stringify(each));
  return checking;
}

const PROPOSED = [["drafting"], ["proposed", { hash, document }]];
const RUNNING = [...PROPOSED, ["accepted", { by: "owner" }], ["executing"]];
const AMENDMENT = ["executing", { act: "amendment", hash: otherHash, document: other }];

describe("envelopes", () => {
  test("a whole life verifies, an amendment included", () => {
    const accepted = ["executing", { act: "acceptance", by: "owner" }];
    const { envelopes, keys } = audit(chain(...RUNNING, AMENDMENT, accepted, ["completed"]));
    expect([envelopes, [...keys]]).toEqual([7, [signer.key]]);
  });

  test("WebCrypto verifies one from the recipe in the docs", async () => {
    const { envelope: e } = chain(...PROPOSED)[1];
    const signed = JSON.stringify([
      "dormouse/envelope",
      e.plan,
      e.act,
      e.from,
      e.to,
      e.by,
      e.hash,
      e.previous,
      e.at,
      e.key,
    ]);
    const digest = await crypto.subtle.digest("SHA-256", Buffer.from(signed));
    const key = await crypto.subtle.importKey("raw", Buffer.from(e.key, "hex"), "Ed25519", false, ["verify"]);
    expect(await crypto.subtle.verify("Ed25519", key, Buffer.from(e.signature, "hex"), digest)).toBe(true);
  });

  test.for(
    Object.entries({
      plan: "p_2",
      act: "acceptance",
      from: "clarifying",
      to: "cancelled",
      by: "agent",
      hash: otherHash,
      previous: "0".repeat(128),
      at: "2027-01-02T00:00:00Z",
      key: signerFrom(new Uint8Array(32)).key,
      signature: "0".repeat(128),
    }),
  )("one whose %s was altered fails", ([field, value]) => {
    const sealed = chain(...RUNNING);
    sealed[2].envelope[field] = value;
    expect(() => audit(sealed)).toThrow("in entry 3 does not match its signature");
  });

  test.for([
    [
      "an altered plan",
      [["drafting"], ["proposed", { hash, document: other }]],
      "does not have the plan that it signs",
    ],
    [
      "a plan that is left out",
      [["drafting"], ["proposed", { hash }]],
      "does not have the plan that it signs",
    ],
    ["a start without drafting", PROPOSED.slice(1), "goes from nothing to proposed"],
    ["running without acceptance", [...PROPOSED, ["executing"]], "goes from proposed to executing"],
    ["acceptance by the agent", [...PROPOSED, ["accepted", { by: "agent" }]], "the owner did not give"],
    [
      "acceptance before there is a plan",
      [["drafting"], ["proposed"], ["accepted", { by: "owner" }]],
      "not proposed",
    ],
    [
      "acceptance of another plan",
      [...PROPOSED, ["accepted", { by: "owner", hash: otherHash, document: other }]],
      "not proposed",
    ],
    [
      "an amendment accepted by Dormouse",
      [...RUNNING, AMENDMENT, ["executing", { act: "acceptance" }]],
      "the owner did not give",
    ],
    [
      "an amendment run without acceptance",
      [...RUNNING, AMENDMENT, ["completed"]],
      "another plan than the one in force",
    ],
    ["an amendment before acceptance", [...PROPOSED, AMENDMENT], "is not executing"],
  ])("%s fails, though it is signed", ([, moves, fault]) => {
    expect(() => audit(chain(...moves))).toThrow(fault);
  });

  test("one that is dropped, or is no envelope, fails", () => {
    expect(() => audit(chain(...RUNNING).toSpliced(2, 1))).toThrow("does not follow the one before it");
    expect(() => audit([{ envelope: {} }])).toThrow("is malformed");
  });
});
