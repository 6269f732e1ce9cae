import { publicApi } from "../api/request.ts";
import type { Body } from "../api/routes.ts";

/** A passkey belongs to a domain name, so a page at an IP address can have none. */
export const passkeysWork: boolean =
  "parseRequestOptionsFromJSON" in (globalThis.PublicKeyCredential ?? {}) &&
  !/^([\d.]+|\[.*\])$/.test(location.hostname);

const FAULTS: Record<string, string> = {
  NotAllowedError: "No passkey was used. Try again, or sign in another way.",
  InvalidStateError: "This device already has a passkey for this account.",
};

// The API passes WebAuthn's JSON through, and describes only the fields that it reads.
type CredentialJson = Body<"POST /api/auth/passkeys">["response"];

export async function signInWithPasskey(): Promise<void> {
  const options = await publicApi("POST /api/auth/sign-in/passkey/options");
  const publicKey = PublicKeyCredential.parseRequestOptionsFromJSON(options);
  const response = toJson(await navigator.credentials.get({ publicKey }).catch(explain));
  await publicApi("POST /api/auth/sign-in/passkey", { body: { response } });
}

export async function addPasskey(name: string): Promise<void> {
  const options: unknown = await publicApi("POST /api/auth/passkeys/options");
  const publicKey = PublicKeyCredential.parseCreationOptionsFromJSON(
    options as PublicKeyCredentialCreationOptionsJSON,
  );
  const response = toJson(await navigator.credentials.create({ publicKey }).catch(explain));
  await publicApi("POST /api/auth/passkeys", { body: { name, response } });
}

function toJson(credential: Credential | null): CredentialJson {
  return JSON.parse(JSON.stringify(credential));
}

function explain(error: Error): never {
  throw new Error(FAULTS[error.name] ?? error.message);
}
