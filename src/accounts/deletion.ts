// The Accounts object drives a deletion, because an Actor cannot track progress in the storage that it erases.

import { and, eq } from "drizzle-orm";
import {
  type AccountDeletion,
  type AccountId,
  callActor,
  closeAccount,
  type DeferredCall,
  eraseAccount,
  type Rpc,
  today,
} from "../actor/index.ts";
import { hash, type Job } from "../platform/index.ts";
import { carryTokens } from "./carried-tokens.ts";
import { findMember } from "./members.ts";
import { type Registry, runAtOnce } from "./registry.ts";
import { members, usage, user } from "./tables.ts";

/** Follow-up jobs are scheduled this far ahead before the erasure, in case of a crash, and run at once after it. */
const FOLLOW_MS = 60_000;

export function deleteAccount(registry: Registry, account: AccountId): Promise<void> {
  return runAtOnce(registry, deletionJob, JSON.stringify({ account, at: Date.now() }));
}

export const deletionJob: Job<Registry> = {
  name: "deletion",
  async run(registry, ref) {
    const { db, env, agenda } = registry;
    const deletion = JSON.parse(ref) as AccountDeletion;
    const { account, at } = deletion;
    // Delete the user first, so that no new token is issued. Sessions, passwords, passkeys and links cascade.
    const userId = findMember(db, account)?.userId;
    const email = userId && db.delete(user).where(eq(user.id, userId)).returning().get()?.email;
    // The email address can sign up again from now on, so carry over the last reported usage until the Actor answers.
    const reported = and(eq(usage.account, account), eq(usage.day, today()));
    if (email) carryTokens(registry, email, db.select().from(usage).where(reported).get()?.tokens ?? 0);

    const estate = await callActor(env, account, closeAccount, deletion);
    if (!estate) return;
    if (email) carryTokens(registry, email, estate.tokens);
    const following = [
      ...estate.linked.map((other) => work(deletionJob, { account: other, at, home: account })),
      ...estate.errands.map((errand) => work(deferredCallJob, { ...errand, account })),
    ];
    for (const each of following) agenda.schedule(each, Date.now() + FOLLOW_MS);
    await callActor(env, account, eraseAccount, deletion).catch(() =>
      callActor(env, account, eraseAccount, deletion),
    );
    removeAccountRecords(registry, deletion);
    for (const each of following) agenda.schedule(each, Date.now());
  },
};

export const deferredCallJob: Job<Registry> = {
  name: "farewell",
  async run({ env }, ref) {
    const { account, name, input } = JSON.parse(ref) as DeferredCall & { account: AccountId };
    await callActor(env, account, { name } as Rpc, input);
  },
};

/** Its usage is anonymised and still counts against the global budget. A suspended member's row is kept. */
function removeAccountRecords({ db }: Registry, { account }: AccountDeletion): void {
  const nobody = hash("deleted", crypto.randomUUID()).slice(0, 32) as AccountId;
  db.update(usage).set({ account: nobody, storedBytes: 0 }).where(eq(usage.account, account)).run();
  db.delete(members)
    .where(and(eq(members.account, account), eq(members.suspended, false)))
    .run();
}

function work({ name }: Job<Registry>, input: object): { lane: string; job: string; ref: string } {
  const ref = JSON.stringify(input);
  return { lane: `${name}:${hash(name, ref)}`, job: name, ref };
}
