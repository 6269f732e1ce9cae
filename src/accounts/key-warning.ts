import { logError, unlessAborted, withDeadline } from "../platform/index.ts";
import { type AccountsBinding, getAccountsStub } from "./accounts.ts";

const TIMEOUT_MS = 3000;
const WARNING =
  "ENCRYPTION_KEY is not the key that the data was written with, so users' secrets, API keys, webhooks and Matrix keys do not work. Set it to the earlier key or, if there was none, to the earlier AUTH_SECRET. If that is lost, run the operator's command accept-key.";

/** Settings do not change during an isolate's life, so once the key has matched it is not checked again. */
let fits = false;

export async function fetchKeyWarnings(env: AccountsBinding): Promise<string[]> {
  try {
    fits ||= await withDeadline(TIMEOUT_MS, (signal) =>
      unlessAborted(signal, getAccountsStub(env).keyFits()),
    );
    return fits ? [] : [WARNING];
  } catch (error) {
    logError("key.unchecked", error);
    return [];
  }
}
