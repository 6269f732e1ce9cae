import { eq } from "drizzle-orm";
import { z } from "zod";
import { type Database, prepared, upsertRow } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { redactSecret } from "./redact-secrets.ts";
import { type AccountContext, seal, unseal } from "./sealing.ts";
import { secrets } from "./tables.ts";

export const SecretName = z.string().regex(/^[A-Za-z]\w{0,63}$/, "must be a name of letters, digits and _");

const PLACEHOLDER = /\{\{\s*secret:(\w+)\s*\}\}/g;

/** What this object has decrypted since it woke, and so all that a reply from outside could be echoing. */
const revealed = new WeakMap<Database, Set<string>>();

/** `destination` is an origin, and the secret is only ever sent there. */
export function saveSecret(actor: AccountContext, name: string, destination: string, value: string): void {
  const sealed = seal(actor, `${name} ${destination}`, value);
  upsertRow(actor.db, secrets, { name, destination, sealed, at: Date.now() });
}

const listed = prepared((db) =>
  db.select({ name: secrets.name, destination: secrets.destination, at: secrets.at }).from(secrets),
);

export function listSecrets({ db }: AccountContext): { name: string; destination: string; at: number }[] {
  return listed(db).all();
}

export function deleteSecret({ db }: AccountContext, name: string): boolean {
  return db.delete(secrets).where(eq(secrets.name, name)).returning().get() !== undefined;
}

/** A secret's value, for a request to `url`. The caller must not follow a redirect to another origin with it. */
export function revealSecret(actor: AccountContext, name: string, url: string): string {
  const secret = actor.db.select().from(secrets).where(eq(secrets.name, name)).get();
  if (!secret) throw new UserError("not_found", `There is no secret "${name}".`);
  const origin = URL.parse(url)?.origin;
  if (secret.destination !== origin) {
    throw new UserError(
      "forbidden",
      `The secret "${name}" may be sent only to ${secret.destination}, not to ${origin}.`,
    );
  }
  return registerSecretValue(actor, unseal(actor, `${name} ${secret.destination}`, secret.sealed));
}

/** For comparing or verifying, never for sending. Those that the operator's key no longer opens are left out. */
export function secretValues(actor: AccountContext): { name: string; value: string }[] {
  const stored = actor.db.select().from(secrets).all();
  return stored.flatMap(({ name, destination, sealed }) => {
    try {
      return [{ name, value: unseal(actor, `${name} ${destination}`, sealed) }];
    } catch (error) {
      if (error instanceof UserError) return [];
      throw error;
    }
  });
}

export function secretsNamedIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** Replaces each {{secret:NAME}} in a part of a request to `url`. */
export function fillSecrets(actor: AccountContext, text: string, url: string): string {
  return text.replace(PLACEHOLDER, (_all, name: string) => revealSecret(actor, name, url));
}

/** Has `redactKnownSecrets` remove a value, such as an access token, and returns it. */
export function registerSecretValue({ db }: AccountContext, value: string): string {
  revealed.getOrInsert(db, new Set()).add(value);
  return value;
}

/** For whatever comes back from a call that carried a secret, however the server spelt it. */
export function redactKnownSecrets({ db }: AccountContext, text: string): string {
  return [...(revealed.get(db) ?? [])].reduce(
    (shown, value) => redactSecret(shown, value).replaceAll(value, "[secret]"),
    text,
  );
}

/** A server may have kept a secret from a request made before this object last slept, so all bound to it are opened. */
export function redactOriginSecrets(actor: AccountContext, url: string, text: string): string {
  const { origin } = new URL(url);
  for (const { name, destination } of listSecrets(actor))
    if (destination === origin) revealSecret(actor, name, url);
  return redactKnownSecrets(actor, text);
}
