// The signed record of a plan. It needs no Actor, so the command line checks an export with the same code.
import { Buffer } from "node:buffer";
import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { z } from "zod";
import { UserError } from "../../platform/errors.ts";
import { hash } from "../../platform/hash.ts";
import { ACTS, applyTransition, checkTransition, INITIAL_STATE, PARTIES, PLAN_STATES } from "./lifecycle.ts";

const hex = (bytes: number) => z.string().regex(new RegExp(`^[0-9a-f]{${2 * bytes}}$`));

export const Envelope = z.strictObject({
  plan: z.string(),
  act: z.enum(ACTS),
  from: z.enum(PLAN_STATES).nullable(),
  to: z.enum(PLAN_STATES),
  by: z.enum(PARTIES),
  hash: hex(32).nullable().describe("Of the plan's document"),
  previous: hex(64).nullable().describe("The signature of the envelope before"),
  at: z.iso.datetime(),
  key: hex(32).describe("The Ed25519 public key"),
  signature: hex(64),
});
export type Envelope = z.infer<typeof Envelope>;

/** The payload of a journal entry. The envelope that first names a document brings it along. */
const Sealed = z.object({
  envelope: Envelope,
  document: z.custom<object>((value) => typeof value === "object" && value !== null).optional(),
});

type Unsigned = Omit<Envelope, "signature">;

/** What DER puts before an Ed25519 seed, and before a public key. */
const PKCS8 = "302e020100300506032b657004220420";
const SPKI = "302a300506032b6570032100";

export interface Signer {
  key: string;
  sign(fields: Omit<Unsigned, "key">): Envelope;
}

export function hashOfPlan(document: object): string {
  return hash("plan", JSON.stringify(document));
}

export function signerFrom(seed: Uint8Array): Signer {
  const der = Buffer.concat([Buffer.from(PKCS8, "hex"), seed]);
  const secret = createPrivateKey({ key: der, format: "der", type: "pkcs8" });
  const key = createPublicKey(secret)
    .export({ format: "der", type: "spki" })
    .toString("hex")
    .slice(SPKI.length);
  return {
    key,
    sign: (fields) => ({
      ...fields,
      key,
      signature: sign(null, hashEnvelope({ ...fields, key }), secret).toString("hex"),
    }),
  };
}

/** Takes the envelopes of any number of plans, in the journal's order, and refuses the first that is wrong. */
export class Audit {
  envelopes = 0;
  /** The keys that signed. The caller must check that they are the account's. */
  readonly keys = new Set<string>();
  readonly #plans = new Map<
    string,
    { standing: typeof INITIAL_STATE; previous: string | null; known: Set<string> }
  >();

  /** Passes over entries of other kinds. */
  add({ seq, kind, subject: plan }: { seq: number; kind: string; subject: string }, body: string): void {
    if (kind !== "envelope") return;
    const fault = this.#faultOf(plan, body);
    if (fault) throw new UserError("invalid", `The envelope of the plan ${plan} in entry ${seq} ${fault}.`);
    this.envelopes += 1;
  }

  #faultOf(plan: string, body: string): string | undefined {
    const { envelope, document } = parse(body) ?? {};
    if (!envelope) return "is malformed";
    if (
      !verify(null, hashEnvelope(envelope), publicKey(envelope.key), Buffer.from(envelope.signature, "hex"))
    )
      return "does not match its signature";
    const chain = this.#plans.get(plan) ?? {
      standing: INITIAL_STATE,
      previous: null,
      known: new Set<string>(),
    };
    const { standing, previous, known } = chain;
    if (envelope.plan !== plan || envelope.previous !== previous || envelope.from !== standing.state)
      return "does not follow the one before it";
    if (document) known.add(hashOfPlan(document));
    if (document ? hashOfPlan(document) !== envelope.hash : envelope.hash && !known.has(envelope.hash))
      return "does not have the plan that it signs";
    this.#plans.set(plan, {
      standing: applyTransition(envelope, standing),
      previous: envelope.signature,
      known,
    });
    this.keys.add(envelope.key);
    return checkTransition(envelope, standing);
  }
}

function hashEnvelope({ plan, act, from, to, by, hash: named, previous, at, key }: Unsigned): Buffer {
  return Buffer.from(
    hash("envelope", plan, act, from ?? "", to, by, named ?? "", previous ?? "", at, key),
    "hex",
  );
}

function publicKey(key: string): KeyObject {
  return createPublicKey({ key: Buffer.from(SPKI + key, "hex"), format: "der", type: "spki" });
}

function parse(body: string): z.infer<typeof Sealed> | undefined {
  try {
    return Sealed.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}
