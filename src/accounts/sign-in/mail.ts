import { createHmac } from "node:crypto";
import { eq } from "drizzle-orm";
import { z } from "zod";
import { type Job, logError, withDeadline } from "../../platform/index.ts";
import { secretSettings } from "../../router/settings.ts";
import type { Registry } from "../registry.ts";
import { type Mail, mailSettings } from "../settings.ts";
import { user } from "../tables.ts";
import { countTry, type ThrottleRule } from "../throttle.ts";
import { createLink, findLink, type Link, linkUrl } from "./links.ts";

interface MailTemplate {
  purpose: Link["purpose"];
  hours: number;
  subject: string;
  /** Must not include text from the request, since anyone can have a mail sent to any address. */
  text: string;
}

const MAIL_TEMPLATES = {
  verify: {
    purpose: "verify",
    hours: 24,
    subject: "Confirm your address for Dormouse",
    text: "Open this link within a day to confirm your address:",
  },
  reset: {
    purpose: "reset",
    hours: 1,
    subject: "Choose a new password for Dormouse",
    text: "Open this link within an hour to choose a new password:",
  },
  taken: {
    purpose: "reset",
    hours: 1,
    subject: "You already have a Dormouse account",
    text: "Someone tried to sign up with this address, which has an account already. If you cannot sign in to it, open this link within an hour to choose a new password:",
  },
} satisfies Record<string, MailTemplate>;
type Kind = keyof typeof MAIL_TEMPLATES;

const FOR_ONE_PERSON: ThrottleRule = { name: "mail", most: 5, minutes: 60 };
/** With the back-off, these tries take about a quarter of an hour. */
const TRIES = 11;
const TIMEOUT_MS = 20_000;

/** Only the error's name is kept, since its message can contain an email address. */
const MailErrorBody = z.object({ name: z.string().regex(/^\w{1,40}$/) }).catch({ name: "error" });
const CHECK_SETTINGS = "Check MAIL_API_KEY, and that the domain of MAIL_FROM is verified there.";

export const mailJob: Job<Registry> = {
  name: "mail",
  async run(registry, ref, failures) {
    const { db, env } = registry;
    const [kind, userId, id] = ref.split(" ") as [Kind, string, string?];
    const mail = mailSettings(env);
    const to = db.select().from(user).where(eq(user.id, userId)).get()?.email;
    if (!mail || !to) return;
    // Version 0.1.0 queued a mail with no id and no link.
    if (!id) return queueMail(registry, kind, userId);
    const { purpose, subject, text } = MAIL_TEMPLATES[kind];
    const code = deriveCode(env, id);
    if (!findLink(db, purpose, code)) return;
    const url = linkUrl(mail.home, purpose, code);
    const body = `${text}\n\n${url}\n\nIf this was not you, ignore this email.\n`;
    try {
      await send(mail, id, { to, subject, text: body });
    } catch (error) {
      if (failures + 1 < TRIES) throw error;
      logError("mail.abandoned", error, { kind });
    }
  },
};

/** The caller neither waits for the mail nor learns of a rate limit: either would reveal who has an account. */
export function queueMail({ db, env, agenda }: Registry, kind: Kind, userId: string): void {
  if (countTry(db, FOR_ONE_PERSON, `${kind} ${userId}`) > 0) return;
  const { purpose, hours } = MAIL_TEMPLATES[kind];
  const id = crypto.randomUUID();
  createLink(db, { purpose, userId }, hours, deriveCode(env, id));
  agenda.enqueue({ lane: `mail:${userId}`, job: mailJob.name, ref: `${kind} ${userId} ${id}` });
}

/** The code is derived, because a retry must send the same body and the code must not be stored. */
function deriveCode(env: object, id: string): string {
  return createHmac("sha256", secretSettings(env).AUTH_SECRET)
    .update(`mail:${id}`)
    .digest("hex")
    .slice(0, 48);
}

function send(
  { url, key, from }: Mail,
  id: string,
  { to, ...content }: { to: string; subject: string; text: string },
): Promise<void> {
  return withDeadline(TIMEOUT_MS, async (signal) => {
    const response = await fetch(url, {
      method: "POST",
      headers: {
        Authorization: `Bearer ${key}`,
        "Content-Type": "application/json",
        "Idempotency-Key": id,
        "User-Agent": "Dormouse",
      },
      body: JSON.stringify({ from, to: [to], ...content }),
      signal,
    });
    if (response.ok) return response.body?.cancel();
    const { name } = MailErrorBody.parse(await response.json().catch(() => {}));
    const advice = response.status === 429 || response.status >= 500 ? "" : ` ${CHECK_SETTINGS}`;
    throw new Error(`The mail service answered ${response.status} ${name}.${advice}`);
  });
}
