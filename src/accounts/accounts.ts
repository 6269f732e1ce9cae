import { DurableObject } from "cloudflare:workers";
import { eq, lt } from "drizzle-orm";
import migrations from "../../migrations/accounts/migrations.js";
import {
  type AccountId,
  type ActorBinding,
  onceAfterRestore,
  type RpcResult,
  runOnce,
  toRpcResult,
  type UsageReport,
} from "../actor/index.ts";
import { Agenda, createJobRunner, openDatabase } from "../platform/index.ts";
import { deferredCallJob, deleteAccount, deletionJob } from "./deletion.ts";
import { accountStatusJob, admitIdentity, findMember, requireOperator } from "./members.ts";
import { isEncryptionKeyValid } from "./operator/encryption-key.ts";
import { type ParkedEvent, recordParked } from "./operator/parked.ts";
import type { Registry, RegistryCall } from "./registry.ts";
import { ROUTES, takesIdempotencyKey, toRouteName } from "./routes.ts";
import { mailJob } from "./sign-in/mail.ts";
import { revocationJob } from "./sign-in/recovery.ts";
import { invitations, links, session } from "./tables.ts";
import { throttleAddress } from "./throttle.ts";
import { isNearGlobalBudget, recordUsage } from "./usage.ts";

export interface AccountsBinding {
  ACCOUNTS: DurableObjectNamespace<Accounts>;
}

export function getAccountsStub(env: AccountsBinding): DurableObjectStub<Accounts> {
  return env.ACCOUNTS.getByName("accounts");
}

/** The deployment's sign-in records, plans and totals. No chat message comes through here, or waits for it. */
export class Accounts extends DurableObject<ActorBinding> {
  readonly #registry: Registry;

  constructor(state: DurableObjectState, env: ActorBinding) {
    super(state, env);
    const db = openDatabase(state, migrations, () => endRestoredSignIns(this.#registry));
    const jobs = createJobRunner(
      [accountStatusJob, revocationJob, mailJob, deletionJob, deferredCallJob],
      () => this.#registry,
    );
    this.#registry = { env, db, agenda: new Agenda(db, jobs) };
    // Records the encryption key even if nobody ever calls /healthz.
    isEncryptionKeyValid(this.#registry);
  }

  keyFits(): boolean {
    return isEncryptionKeyValid(this.#registry);
  }

  /** `operatorSession` is the sign-in session behind the operator's token, if there is one. */
  perform(name: string, call: RegistryCall, operatorSession?: string): Promise<RpcResult> {
    const { db } = this.#registry;
    const route = ROUTES.find((candidate) => toRouteName(candidate) === name);
    if (!route) throw new Error(`No route is named "${name}".`);
    return toRpcResult(() => {
      if (operatorSession) requireOperator(db, operatorSession);
      if (route.throttled) throttleAddress(db, name, call.headers);
      const run = (): unknown => route.run(this.#registry, call);
      const key = takesIdempotencyKey(route) && call.headers.get("Idempotency-Key");
      if (!key) return run();
      const describe = (): string => JSON.stringify([name, call.params, call.query, call.body]);
      return runOnce({ ...this.#registry, account: "accounts" as AccountId }, key, { run, describe });
    });
  }

  checkOperator(session: string): Promise<RpcResult> {
    return toRpcResult(() => requireOperator(this.#registry.db, session));
  }

  /** Admits a person whom a channel has identified, under open sign-up. They keep access if sign-up closes later. */
  admit(issuer: string, subject: string): void {
    if (!isNearGlobalBudget(this.#registry)) admitIdentity(this.#registry.db, issuer, subject);
  }

  isAdmitted(account: AccountId): boolean {
    return findMember(this.#registry.db, account) !== undefined;
  }

  report(account: AccountId, report: UsageReport): number {
    return recordUsage(this.#registry.db, account, report);
  }

  deleteAccount(account: AccountId): Promise<void> {
    return deleteAccount(this.#registry, account);
  }

  park(parked: ParkedEvent): void {
    recordParked(this.#registry.db, parked);
  }

  override alarm(): Promise<void> {
    return this.#registry.agenda.onAlarm();
  }
}

/** Any session, reset link or invitation in a backup may have been ended or used since it was made. */
function endRestoredSignIns({ db, env }: Registry): void {
  onceAfterRestore(db, env, (at) => {
    const older = lt(session.createdAt, new Date(at));
    db.delete(session).where(older).run();
    db.delete(links).where(eq(links.purpose, "reset")).run();
    db.delete(invitations).run();
  });
}
