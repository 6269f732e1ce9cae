import { and, eq, gt } from "drizzle-orm";
import { type Database, UserError } from "../../platform/index.ts";
import { members, session } from "../tables.ts";

/** Checked on every call, so that ending the session or removing the role takes effect at once. */
export function requireOperator(db: Database, sessionId: string): void {
  const member = db
    .select({ operator: members.operator, suspended: members.suspended })
    .from(session)
    .innerJoin(members, eq(members.userId, session.userId))
    .where(and(eq(session.id, sessionId), gt(session.expiresAt, new Date())))
    .get();
  if (!member) throw new UserError("unauthorized", "The token's session has ended. Sign in again.");
  if (!member.operator || member.suspended)
    throw new UserError("forbidden", "This account is not an operator.");
}
