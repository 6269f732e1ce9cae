// What a link in an email does: confirm the address, or set a new password.
import { eq } from "drizzle-orm";
import { z } from "zod";
import { callActor, revokeAllAccess } from "../../actor/index.ts";
import { type Database, type Job, UserError } from "../../platform/index.ts";
import { builtInAccount } from "../../router/tokens.ts";
import { type Registry, type RegistryRoute, registryRoute, runAtOnce } from "../registry.ts";
import { mailSettings } from "../settings.ts";
import { account, passkey, session, user } from "../tables.ts";
import { rememberClient } from "./guesses.ts";
import { queueHashing } from "./hashing-queue.ts";
import { redeemLink, requireLink } from "./links.ts";
import { queueMail } from "./mail.ts";
import { Email, NewPassword } from "./passwords.ts";

const Code = z.string().trim().max(100);
const Whose = z.object({ email: z.string() });

export const revocationJob: Job<Registry> = {
  name: "revocation",
  run: ({ env }, userId) => callActor(env, builtInAccount(userId), revokeAllAccess, undefined),
};

export const recoveryRoutes: RegistryRoute[] = [
  registryRoute({
    method: "post",
    path: "/api/auth/verify",
    summary: "Confirm an address. It signs nobody in, since whoever signed up may not be the address's owner",
    access: "anyone",
    throttled: true,
    body: z.object({ code: Code }),
    response: Whose,
    run: ({ db }, { body }) => ({ email: markVerified(db, redeemLink(db, "verify", body.code), true) }),
  }),
  registryRoute({
    method: "post",
    path: "/api/auth/reset/request",
    summary: "Have a reset link emailed. The answer is the same whether or not the address has an account",
    access: "anyone",
    throttled: true,
    body: z.object({ email: Email }),
    response: z.object({}),
    run(registry, { body }) {
      if (!mailSettings(registry.env))
        throw new UserError("conflict", "This Dormouse sends no email. Ask its operator for a reset link.");
      const found = registry.db.select().from(user).where(eq(user.email, body.email)).get();
      if (found) queueMail(registry, "reset", found.id);
      return {};
    },
  }),
  registryRoute({
    method: "post",
    path: "/api/auth/reset",
    summary:
      "Set a new password, and end every other way in: sessions, passkeys, providers, keys, links and webhook URLs. Scheduled tasks pause",
    access: "anyone",
    throttled: true,
    body: z.object({ code: Code, password: NewPassword }),
    response: Whose,
    async run(registry, call) {
      const { db, env } = registry;
      const { body, headers } = call;
      // Check the code first, so that a wrong guess costs no password hash.
      requireLink(db, "reset", body.code);
      const password = await queueHashing(registry, { email: "", headers, known: true }, async () =>
        (await import("./auth.ts")).hashPassword(body.password),
      );
      const { userId, email } = db.transaction(() => {
        const userId = redeemLink(db, "reset", body.code);
        leaveOnlyPassword(db, userId, password);
        // A link that the operator handed over does not prove that the user owns the email address.
        return { userId, email: markVerified(db, userId, mailSettings(env) !== undefined) };
      });
      rememberClient(db, email, call);
      await runAtOnce(registry, revocationJob, userId);
      return { email };
    },
  }),
];

/** An intruder may have added a sign-in method of their own. */
function leaveOnlyPassword(db: Database, userId: string, password: string): void {
  for (const table of [session, passkey, account]) db.delete(table).where(eq(table.userId, userId)).run();
  const times = { createdAt: new Date(), updatedAt: new Date() };
  const credential = { userId, accountId: userId, providerId: "credential", password };
  db.insert(account)
    .values({ id: crypto.randomUUID(), ...credential, ...times })
    .run();
}

/** Returns the address. */
function markVerified(db: Database, userId: string, proven: boolean): string {
  const changes = { updatedAt: new Date(), ...(proven && { emailVerified: true }) };
  return db.update(user).set(changes).where(eq(user.id, userId)).returning().get().email;
}
