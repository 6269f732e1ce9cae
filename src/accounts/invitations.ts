import { randomBytes } from "node:crypto";
import { and, eq, gt, lte, type SQL } from "drizzle-orm";
import { z } from "zod";
import { signupSettings } from "../actor/index.ts";
import { type Database, hash, shortId } from "../platform/index.ts";
import type { Registry } from "./registry.ts";
import { invitations } from "./tables.ts";
import { isNearGlobalBudget } from "./usage.ts";

export type Invitation = typeof invitations.$inferSelect;

/** Accepts the invitation code in any letter case, or the whole link. */
export const InvitationCode = z
  .string()
  .max(300)
  .transform((typed) =>
    typed
      .replace(/^.*invitation=/s, "")
      .trim()
      .toLowerCase(),
  )
  .optional();

/** The reason why sign-up is not allowed now, if there is one. */
export function reasonToDenySignUp(
  registry: Registry,
  invitation: string | undefined,
): { code: string; message: string } | undefined {
  if (invitation) {
    if (findInvitation(registry.db, invitation)) return undefined;
    const message = "That invitation is unknown, used or expired. Ask the operator for a new one.";
    return { code: "invitation_unknown", message };
  }
  if (signupSettings(registry.env).SIGNUP === "invite")
    return { code: "invitation_needed", message: "Signing up here needs an invitation from the operator." };
  if (isNearGlobalBudget(registry))
    return { code: "signup_paused", message: "This Dormouse is full for today. Sign up after midnight UTC." };
  return undefined;
}

/** Only the code's hash is stored. */
export function createInvitation(
  db: Database,
  fields: Omit<Invitation, "id" | "codeHash">,
): Invitation & { code: string } {
  const code = randomBytes(16).toString("hex");
  const invitation = { ...fields, id: shortId("inv"), codeHash: hash("invitation", code) };
  db.delete(invitations).where(lte(invitations.expiresAt, Date.now())).run();
  db.insert(invitations).values(invitation).run();
  return { ...invitation, code };
}

export function openInvitations(db: Database): Invitation[] {
  const live = gt(invitations.expiresAt, Date.now());
  return db.select().from(invitations).where(live).orderBy(invitations.expiresAt).all();
}

function findInvitation(db: Database, code: string): Invitation | undefined {
  return db.select().from(invitations).where(valid(code)).get();
}

export function redeemInvitation(db: Database, code: string): Invitation | undefined {
  return db.delete(invitations).where(valid(code)).returning().get();
}

function valid(code: string): SQL | undefined {
  return and(eq(invitations.codeHash, hash("invitation", code)), gt(invitations.expiresAt, Date.now()));
}
