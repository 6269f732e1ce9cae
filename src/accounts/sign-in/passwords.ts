import { and, eq, ne, notExists } from "drizzle-orm";
import { z } from "zod";
import type { Database } from "../../platform/index.ts";
import { errorResponse } from "../../router/errors.ts";
import { InvitationCode, reasonToDenySignUp } from "../invitations.ts";
import { type RegistryRoute, registryRoute } from "../registry.ts";
import { mailSettings } from "../settings.ts";
import { account, session, user } from "../tables.ts";
import { throttle } from "../throttle.ts";
import { callAuth, relayAuthResponse, requireSession } from "./ask-auth.ts";
import { CLIENT_GUESS_LIMIT, clearGuesses, countGuess, rememberClient } from "./guesses.ts";
import { queueHashing } from "./hashing-queue.ts";
import { cancelLinks } from "./links.ts";
import { endSessions } from "./sessions.ts";

export const Email = z.string().trim().toLowerCase().max(254).pipe(z.email());
export const NewPassword = z.string().min(8, "must have at least 8 characters").max(128);
const Password = z.string().max(128);

export const passwordRoutes: RegistryRoute[] = [
  registryRoute({
    method: "post",
    path: "/api/auth/sign-up/email",
    summary: "Make an account, and set its session cookie unless the address must be confirmed first",
    access: "anyone",
    throttled: true,
    body: z.object({
      name: z.string().trim().max(100).default(""),
      email: Email,
      password: NewPassword,
      invitation: InvitationCode,
    }),
    response: z.object({ verify: z.boolean().describe("A link was emailed, and nobody is signed in yet") }),
    async run(registry, call) {
      // Checked first, so that the uninvited cannot learn who has an account.
      const reason = reasonToDenySignUp(registry, call.body.invitation);
      if (reason) return errorResponse(403, reason.code, reason.message);
      const { email } = call.body;
      const answer = await queueHashing(registry, { email, headers: call.headers }, () => {
        dropHalfMadeUser(registry.db, email);
        return callAuth(registry, call, "sign-up/email", call.body);
      });
      const verify = mailSettings(registry.env) !== undefined;
      const response = await relayAuthResponse(answer, { verify });
      // With `verify`, a taken address gets the same answer as a new one, so the answer proves nothing.
      if (response.ok && !verify)
        response.headers.append("Set-Cookie", rememberClient(registry.db, email, call));
      return response;
    },
  }),
  registryRoute({
    method: "post",
    path: "/api/auth/sign-in/email",
    summary: "Sign in, and set the session cookie",
    access: "anyone",
    body: z.object({ email: Email, password: Password }),
    response: z.object({}),
    async run(registry, call) {
      const { db } = registry;
      const { email } = call.body;
      const guess = countGuess(db, email, call.headers);
      const answer = await queueHashing(registry, { email, headers: call.headers, known: guess.known }, () =>
        callAuth(registry, call, "sign-in/email", call.body),
      );
      const response = await relayAuthResponse(answer);
      if (!response.ok) return response;
      clearGuesses(db, guess);
      response.headers.append("Set-Cookie", rememberClient(db, email, call));
      return response;
    },
  }),
  registryRoute({
    method: "put",
    path: "/api/auth/password",
    summary: "Change the password, and end every other session and every reset link",
    access: "session",
    throttled: true,
    body: z.object({ currentPassword: Password, newPassword: NewPassword }),
    response: z.object({}),
    async run(registry, call) {
      const signedIn = await requireSession(registry, call);
      const { id, email } = signedIn.user;
      throttle(registry.db, CLIENT_GUESS_LIMIT, id);
      const answer = await queueHashing(registry, { email, headers: call.headers, known: true }, () =>
        callAuth(registry, call, "change-password", call.body),
      );
      if (answer.ok) {
        cancelLinks(registry.db, { purpose: "reset", userId: id });
        rememberClient(registry.db, email, call);
        await endSessions(registry, id, ne(session.id, signedIn.session.id));
      }
      return relayAuthResponse(answer);
    },
  }),
];

/** Sign-up is not atomic. A failure can leave a user with no credential, which would block the address for ever. */
function dropHalfMadeUser(db: Database, email: string): void {
  const credentials = db.select().from(account).where(eq(account.userId, user.id));
  db.delete(user)
    .where(and(eq(user.email, email), notExists(credentials)))
    .run();
}
