import { and, desc, eq, gt, inArray, ne, type SQL } from "drizzle-orm";
import { z } from "zod";
import { callActor, revokeSessions, SUSPENDED_MESSAGE, Timestamp } from "../../actor/index.ts";
import { sqlList, UserError } from "../../platform/index.ts";
import { builtInAccount, issueToken, TOKEN_SECONDS } from "../../router/tokens.ts";
import { ensureUserMember, requireOperator } from "../members.ts";
import { type Registry, type RegistryRoute, registryRoute } from "../registry.ts";
import { session } from "../tables.ts";
import {
  callAuth,
  findSession,
  relayAuthResponse,
  requireRecentSession,
  requireSession,
} from "./ask-auth.ts";

const Grant = z.object({ token: z.string(), expiresIn: z.int() });
const Ended = z.object({ ended: z.int() });
const SessionResponse = z.object({
  id: z.string(),
  current: z.boolean(),
  createdAt: Timestamp,
  expiresAt: Timestamp,
  address: z.string().describe("Where it signed in from"),
  userAgent: z.string(),
});

/** A margin that covers a token issued while its session is being ended. */
const MARGIN_MS = 60_000;

export const sessionRoutes: RegistryRoute[] = [
  registryRoute({
    method: "get",
    path: "/api/auth/token",
    summary: "Trade the session cookie for a short-lived JWT",
    access: "session",
    response: Grant.extend({
      user: z.object({ account: z.string(), name: z.string(), email: z.string(), operator: z.boolean() }),
    }),
    async run(registry, call) {
      const { answer, session, user } = await requireSession(registry, call);
      const { id, name, email } = user;
      const { account, suspended, operator } = ensureUserMember(registry.db, id);
      if (suspended) throw new UserError("suspended", SUSPENDED_MESSAGE);
      const token = await issueToken(registry.env, "user", id, session.id, name);
      const person = { name, email, account, operator };
      return relayAuthResponse(answer, { token, expiresIn: TOKEN_SECONDS, user: person });
    },
  }),
  registryRoute({
    method: "get",
    path: "/api/auth/operator-token",
    summary: "Trade an operator's session cookie, from the last 12 hours, for a JWT for /api/operator",
    access: "session",
    response: Grant,
    async run(registry, call) {
      const { session, user } = await requireRecentSession(registry, call);
      requireOperator(registry.db, session.id);
      const token = await issueToken(registry.env, "operator", user.id, session.id);
      return { token, expiresIn: TOKEN_SECONDS };
    },
  }),
  registryRoute({
    method: "post",
    path: "/api/auth/sign-out",
    summary: "End the session that the cookie names, and its tokens",
    access: "anyone",
    response: z.object({}),
    async run(registry, call) {
      const signedIn = await findSession(registry, call);
      if (signedIn) await endSessions(registry, signedIn.user.id, eq(session.id, signedIn.session.id));
      return relayAuthResponse(await callAuth(registry, call, "sign-out", {}));
    },
  }),
  registryRoute({
    method: "get",
    path: "/api/auth/sessions",
    summary: "List where the account is signed in, newest first",
    access: "session",
    response: z.object({ sessions: z.array(SessionResponse) }),
    async run(registry, call) {
      const signedIn = await requireSession(registry, call);
      const live = and(eq(session.userId, signedIn.user.id), gt(session.expiresAt, new Date()));
      const rows = registry.db.select().from(session).where(live).orderBy(desc(session.createdAt)).all();
      return {
        sessions: rows.map(({ id, createdAt, expiresAt, ipAddress, userAgent }) => ({
          id,
          current: id === signedIn.session.id,
          createdAt: createdAt.toISOString(),
          expiresAt: expiresAt.toISOString(),
          address: ipAddress ?? "",
          userAgent: userAgent ?? "",
        })),
      };
    },
  }),
  registryRoute({
    method: "delete",
    path: "/api/auth/sessions",
    summary: "End every session but this one, with their tokens",
    access: "session",
    response: Ended,
    async run(registry, call) {
      const signedIn = await requireSession(registry, call);
      return { ended: await endSessions(registry, signedIn.user.id, ne(session.id, signedIn.session.id)) };
    },
  }),
  registryRoute({
    method: "delete",
    path: "/api/auth/sessions/{id}",
    summary: "End one session, with its tokens",
    access: "session",
    params: z.object({ id: z.string() }),
    response: Ended,
    async run(registry, call) {
      const { user } = await requireSession(registry, call);
      const ended = await endSessions(registry, user.id, eq(session.id, call.params.id));
      if (ended === 0) throw new UserError("not_found", "There is no such session.");
      return { ended };
    },
  }),
];

/** The Actor is told first. If that fails, the sessions are still listed and the user can try again. */
export async function endSessions({ db, env }: Registry, userId: string, which: SQL): Promise<number> {
  const chosen = and(eq(session.userId, userId), which);
  const rows = db.select({ id: session.id }).from(session).where(chosen).all();
  const sessions = rows.map(({ id }) => id);
  if (sessions.length === 0) return 0;
  const until = Date.now() + TOKEN_SECONDS * 1000 + MARGIN_MS;
  await callActor(env, builtInAccount(userId), revokeSessions, { sessions, until });
  db.delete(session)
    .where(inArray(session.id, sqlList(sessions)))
    .run();
  return sessions.length;
}
