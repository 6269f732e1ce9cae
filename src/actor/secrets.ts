import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { type Database, steady } from "../cortex/database.ts";
import { Refusal } from "../cortex/refusal.ts";
import type { Actor } from "./actor.ts";
import { withoutEchoes } from "./echoes.ts";
import { settings } from "./settings.ts";
import { secrets } from "./tables.ts";

export const SecretName = z.string().regex(/^[A-Za-z]\w{0,63}$/, "must be a name of letters, digits and _");

export const encryptionSettings = settings({
  ENCRYPTION_KEY: z
    .string()
    .min(32, "must have at least 32 characters")
    .optional()
    .describe(
      "At least 32 random characters, generated with `AUTH_SECRET`, which stands in where it is unset. Users' secrets, API keys, webhooks and [Matrix devices](encryption.md) depend on it, so [keep it](deploy.md#the-two-secrets)",
    ),
  AUTH_SECRET: z.string().optional(),
});

const PLACEHOLDER = /\{\{\s*secret:(\w+)\s*\}\}/g;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** What this object has decrypted since it woke, and so all that a reply from outside could be echoing. */
const revealed = new WeakMap<Database, Set<string>>();

/** `destination` is an origin, and the secret is only ever sent there. */
export function saveSecret(actor: Actor, name: string, destination: string, value: string): void {
  const row = { destination, sealed: seal(actor, `${name} ${destination}`, value), at: Date.now() };
  actor.db
    .insert(secrets)
    .values({ name, ...row })
    .onConflictDoUpdate({ target: secrets.name, set: row })
    .run();
}

const listed = steady((db) =>
  db.select({ name: secrets.name, destination: secrets.destination, at: secrets.at }).from(secrets).prepare(),
);

export function listSecrets({ db }: Actor): { name: string; destination: string; at: number }[] {
  return listed(db).all();
}

export function deleteSecret({ db }: Actor, name: string): boolean {
  return db.delete(secrets).where(eq(secrets.name, name)).returning().get() !== undefined;
}

/** A secret's value, for a request to `url`. The caller must not follow a redirect to another origin with it. */
export function revealSecret(actor: Actor, name: string, url: string): string {
  const secret = actor.db.select().from(secrets).where(eq(secrets.name, name)).get();
  if (!secret) throw new Refusal("not_found", `There is no secret "${name}".`);
  const origin = URL.parse(url)?.origin;
  if (secret.destination !== origin) {
    throw new Refusal(
      "forbidden",
      `The secret "${name}" may be sent only to ${secret.destination}, not to ${origin}.`,
    );
  }
  return keepOutOfText(actor, unseal(actor, `${name} ${secret.destination}`, secret.sealed));
}

/** For comparing or verifying, never for sending. Those that the operator's key no longer opens are left out. */
export function secretValues(actor: Actor): { name: string; value: string }[] {
  return actor.db
    .select()
    .from(secrets)
    .all()
    .flatMap(({ name, destination, sealed }) => {
      try {
        return [{ name, value: unseal(actor, `${name} ${destination}`, sealed) }];
      } catch (error) {
        if (error instanceof Refusal) return [];
        throw error;
      }
    });
}

export function secretsNamedIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** Replaces each {{secret:NAME}} in a part of a request to `url`. */
export function fillSecrets(actor: Actor, text: string, url: string): string {
  return text.replace(PLACEHOLDER, (_all, name: string) => revealSecret(actor, name, url));
}

/** Has `hideSecrets` remove a value, such as an access token, and returns it. */
export function keepOutOfText({ db }: Actor, value: string): string {
  revealed.getOrInsert(db, new Set()).add(value);
  return value;
}

/** For whatever comes back from a call that carried a secret, however the server spelt it. */
export function hideSecrets({ db }: Actor, text: string): string {
  return [...(revealed.get(db) ?? [])].reduce(
    (shown, value) => withoutEchoes(shown, value).replaceAll(value, "[secret]"),
    text,
  );
}

/** A server may have kept a secret from a request made before this object last slept, so all bound to it are opened. */
export function withoutSecrets(actor: Actor, url: string, text: string): string {
  const { origin } = new URL(url);
  for (const { name, destination } of listSecrets(actor))
    if (destination === origin) revealSecret(actor, name, url);
  return hideSecrets(actor, text);
}

/** Encrypts with a key of this user's alone. It opens only under the same `purpose`. */
export function seal(actor: Pick<Actor, "env" | "account">, purpose: string, text: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", keyOf(actor, purpose), nonce);
  return Buffer.concat([nonce, cipher.update(text, "utf8"), cipher.final(), cipher.getAuthTag()]).toString(
    "base64",
  );
}

export function unseal(actor: Pick<Actor, "env" | "account">, purpose: string, sealed: string): string {
  const bytes = Buffer.from(sealed, "base64");
  const decipher = createDecipheriv("aes-256-gcm", keyOf(actor, purpose), bytes.subarray(0, NONCE_BYTES), {
    authTagLength: TAG_BYTES,
  });
  try {
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([
      decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
      decipher.final(),
    ]).toString();
  } catch {
    throw new Refusal(
      "conflict",
      "A stored secret cannot be opened, since the operator's key has changed. Enter it again.",
    );
  }
}

/** A key of this user's alone, for one purpose. */
export function keyOf({ env, account }: Pick<Actor, "env" | "account">, purpose: string): Uint8Array {
  const { AUTH_SECRET, ENCRYPTION_KEY = AUTH_SECRET } = encryptionSettings(env);
  if (!ENCRYPTION_KEY)
    throw new Refusal("bad_setting", "Secrets need the setting ENCRYPTION_KEY or AUTH_SECRET.");
  return new Uint8Array(hkdfSync("sha256", ENCRYPTION_KEY, account, `dormouse/secret ${purpose}`, 32));
}
