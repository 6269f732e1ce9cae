import type { Database } from "../../platform/db/database.ts";
import type { AccountId } from "./identity.ts";

/** As much of an Actor as its identity, keys and secrets need. */
export interface AccountContext {
  readonly account: AccountId;
  readonly env: object;
  readonly db: Database;
}
