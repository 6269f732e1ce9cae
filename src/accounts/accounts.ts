import { DurableObject } from "cloudflare:workers";
import { Agenda, performer } from "../platform/scheduler/agenda.ts";
import type { Report } from "../actor/interfaces/usage.ts";
import { runOnce } from "../actor/http/idempotency.ts";
import type { AccountId } from "../actor/account/identity.ts";
import { type ActorBinding, attempt, type Performed } from "../actor/interfaces/rpc.ts";
import { openDatabase } from "../platform/db/database.ts";
import { deleteAccount, deletionJob, farewellJob } from "./deletion.ts";
import { admitIdentity, findMember, standingJob } from "./members.ts";
import { requireOperator } from "./operator/access.ts";
import { keyFits } from "./operator/encryption-key.ts";
import { type Parked, recordParked } from "./operator/parked.ts";
import type { Call, Registry } from "./registry.ts";
import { endRestoredSignIns } from "./restore.ts";
import { nameOf, ROUTES, takesIdempotencyKey } from "./routes.ts";
import { mailJob } from "./sign-in/mail.ts";
import { revocationJob } from "./sign-in/recovery.ts";
import { throttleAddress } from "./throttle.ts";
import { isNearCeiling, recordUsage } from "./usage.ts";
import migrations from "../../migrations/accounts/migrations.js";

export interface AccountsBinding {
  ACCOUNTS: DurableObjectNamespace<Accounts>;
}

export function accountsOf(env: AccountsBinding): DurableObjectStub<Accounts> {
  return env.ACCOUNTS.getByName("accounts");
}

/** The deployment's sign-in records, plans and totals. No chat message comes through here, or waits for it. */
export class Accounts extends DurableObject<ActorBinding> {
  readonly #registry: Registry;

  constructor(state: DurableObjectState, env: ActorBinding) {
    super(state, env);
    const db = openDatabase(state, migrations, () => endRestoredSignIns(this.#registry));
    const jobs = performer(
      [standingJob, revocationJob, mailJob, deletionJob, farewellJob],
      () => this.#registry,
    );
    this.#registry = { env, db, agenda: new Agenda(db, jobs) };
    // Records the key in a deployment whose /healthz nobody calls.
    keyFits(this.#registry);
  }

  keyFits(): boolean {
    return keyFits(this.#registry);
  }

  /** `operatorSession` is the session that an operator's token was issued to, if it was to one. */
  perform(name: string, call: Call, operatorSession?: string): Promise<Performed> {
    const { db } = this.#registry;
    const route = ROUTES.find((candidate) => nameOf(candidate) === name);
    if (!route) throw new Error(`No route is named "${name}".`);
    return attempt(() => {
      if (operatorSession) requireOperator(db, operatorSession);
      if (route.throttled) throttleAddress(db, name, call.headers);
      const run = (): unknown => route.run(this.#registry, call);
      const key = takesIdempotencyKey(route) && call.headers.get("Idempotency-Key");
      if (!key) return run();
      const describe = (): string => JSON.stringify([name, call.params, call.query, call.body]);
      return runOnce({ ...this.#registry, account: "accounts" as AccountId }, key, { run, describe });
    });
  }

  checkOperator(session: string): Promise<Performed> {
    return attempt(() => requireOperator(this.#registry.db, session));
  }

  /** Open sign-up for a person whom a channel vouches for. They stay in if sign-up closes later. */
  admit(issuer: string, subject: string): void {
    if (!isNearCeiling(this.#registry)) admitIdentity(this.#registry.db, issuer, subject);
  }

  isAdmitted(account: AccountId): boolean {
    return findMember(this.#registry.db, account) !== undefined;
  }

  report(account: AccountId, report: Report): number {
    return recordUsage(this.#registry.db, account, report);
  }

  deleteAccount(account: AccountId): Promise<void> {
    return deleteAccount(this.#registry, account);
  }

  park(parked: Parked): void {
    recordParked(this.#registry.db, parked);
  }

  override alarm(): Promise<void> {
    return this.#registry.agenda.keepWatch();
  }
}
