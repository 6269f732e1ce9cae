// Encryption with keys that belong to one account.
import { Buffer } from "node:buffer";
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { z } from "zod";
import type { Database } from "../../platform/db/database.ts";
import { UserError } from "../../platform/errors.ts";
import { settings } from "../../platform/settings.ts";
import type { AccountId } from "./identity.ts";

/** As much of an Actor as its identity, keys and secrets need. */
export interface AccountContext {
  readonly account: AccountId;
  readonly env: object;
  readonly db: Database;
}

type KeyOwner = Pick<AccountContext, "env" | "account">;

export const encryptionSettings = settings({
  ENCRYPTION_KEY: z
    .string()
    .min(32, "must have at least 32 characters")
    .optional()
    .describe(
      "At least 32 random characters, generated with `AUTH_SECRET`, which stands in where it is unset. Users' secrets, API keys, webhooks and [Matrix devices](../channels/encryption.md) depend on it, so [keep it](../hosting/deploy.md#the-two-secrets)",
    ),
  AUTH_SECRET: z.string().optional(),
});

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts with a key of this user's alone. It opens only under the same `purpose`. */
export function seal(actor: KeyOwner, purpose: string, text: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", deriveAccountKey(actor, purpose), nonce);
  const parts = [nonce, cipher.update(text, "utf8"), cipher.final(), cipher.getAuthTag()];
  return Buffer.concat(parts).toString("base64");
}

export function unseal(actor: KeyOwner, purpose: string, sealed: string): string {
  const bytes = Buffer.from(sealed, "base64");
  const key = deriveAccountKey(actor, purpose);
  const nonce = bytes.subarray(0, NONCE_BYTES);
  const encrypted = bytes.subarray(NONCE_BYTES, -TAG_BYTES);
  const decipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: TAG_BYTES });
  try {
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(encrypted), decipher.final()]).toString();
  } catch {
    throw new UserError(
      "conflict",
      "A stored secret cannot be opened, since the operator's key has changed. Enter it again.",
    );
  }
}

/** A key of this user's alone, for one purpose. */
export function deriveAccountKey({ env, account }: KeyOwner, purpose: string): Uint8Array {
  const { AUTH_SECRET, ENCRYPTION_KEY = AUTH_SECRET } = encryptionSettings(env);
  if (!ENCRYPTION_KEY)
    throw new UserError("bad_setting", "Secrets need the setting ENCRYPTION_KEY or AUTH_SECRET.");
  return new Uint8Array(hkdfSync("sha256", ENCRYPTION_KEY, account, `dormouse/secret ${purpose}`, 32));
}
