import { buffer } from "node:stream/consumers";
import { and, eq, gt, lt } from "drizzle-orm";
import { z } from "zod";
import {
  type Actor,
  endpoint,
  extractUrls,
  isJobPaused,
  limitUploadBody,
  listJobRuns,
  matchesAny,
  RawResponse,
  requireStorage,
  resolveJobOptions,
  secretValues,
  startJob,
  Upload,
  type UploadPolicy,
} from "../../actor/index.ts";
import { type Database, hash, UserError, upsertRow } from "../../platform/index.ts";
import {
  type Hook,
  listHooks,
  madeSecret,
  noSuchHook,
  toHookJob,
  verifyHookToken,
  webhookTrigger,
} from "./hooks.ts";
import { getDeliveryId, getEventName, parsePayload } from "./payload.ts";
import { fillPrompt } from "./prompt.ts";
import { getHookSettings } from "./section.ts";
import { type HookSettings, MAX_BODY_KB } from "./settings.ts";
import { type HookDelivery, signatureFault } from "./signature.ts";
import { deliveries } from "./tables.ts";

const BACKLOG = 30;
const BUSY_MS = 60_000;

const HOUR_MS = 60 * 60_000;
/** Senders retry for up to a few days. */
const REMEMBERED_MS = 7 * 24 * HOUR_MS;

const BODY: UploadPolicy = {
  type: "application/json",
  schema: z.unknown().describe("A URL-encoded form or text is taken too"),
  maxBytes: MAX_BODY_KB * 1024,
  advice: "Send less.",
};

export const deliveryEndpoint = endpoint({
  method: "post",
  path: "/api/hooks/{token}",
  summary:
    "Deliver to a webhook, whose URL is the credential. 202 if that starts a run, 200 if it is repeated or ignored",
  params: z.object({ token: z.string().max(200) }),
  headers: z.object({}).catchall(z.string()),
  body: Upload,
  upload: BODY,
  status: 202,
  response: RawResponse,
  account: ({ params }, env) => verifyHookToken(env, params.token).account,
  async run(actor, { params, headers, body }) {
    const bytes = await buffer(limitUploadBody(body, BODY));
    const { seed } = verifyHookToken(actor.env, params.token);
    const hook = listHooks(actor.db).find((each) => each.seed === seed);
    if (!hook) throw noSuchHook();
    const settings = getHookSettings(actor, hook);
    const delivery = { headers: new Headers(headers), body: bytes };
    admit(actor, hook, settings, delivery);
    return actor.db.transaction(() => accept(actor, hook, settings, delivery));
  },
});

function admit(actor: Actor, { seed }: Hook, settings: HookSettings, delivery: HookDelivery): void {
  if (delivery.body.length > settings.max_kb * 1024)
    throw new UserError("too_large", `The body is over this webhook's limit of ${settings.max_kb} KB.`);
  const secret = settings.secret
    ? secretValues(actor).find(({ name }) => name === settings.secret)?.value
    : madeSecret(actor, seed);
  if (!secret)
    throw new UserError("unavailable", "This webhook's secret is gone. Its owner has to store it again.");
  const fault = signatureFault(settings, secret, delivery, Date.now());
  if (fault) throw new UserError("unauthorized", fault);
}

/** A delivery that is refused is not remembered, so that the sender's retry counts. */
function accept(actor: Actor, { name }: Hook, settings: HookSettings, delivery: HookDelivery): Response {
  const { db } = actor;
  const payload = parsePayload(delivery);
  const event = getEventName(delivery, payload);
  const wanted = [event, event.split(".")[0] ?? ""].some((each) => matchesAny(settings.events, each));
  if (!wanted || delivery.headers.get("X-GitHub-Event") === "ping")
    return Response.json({ status: "ignored" });

  const id = hash("delivery", getDeliveryId(delivery, settings.id_header) ?? crypto.randomUUID());
  if (isRepeat(db, name, id)) return Response.json({ status: "repeated" });

  if (isJobPaused(actor, toHookJob(name))) throw new UserError("unavailable", "This webhook is paused.");
  const wait = timeUntilRoom(db, name, settings.per_hour);
  if (wait > 0) throw later(`This webhook takes ${settings.per_hour} deliveries an hour.`, wait);
  requireStorage(actor);

  const { prompt } = settings;
  const job = {
    ...resolveJobOptions(actor, settings, name),
    id: toHookJob(name),
    trigger: webhookTrigger,
    chosen: extractUrls(prompt),
  };
  const text = fillPrompt(prompt, { event, payload });
  if (!startJob(actor, job, { text, untrusted: true, backlog: BACKLOG }))
    throw later(`${BACKLOG} deliveries are waiting for their runs.`, BUSY_MS);
  recordDelivery(db, name, id);
  return Response.json({ status: "accepted" }, { status: 202 });
}

/** One whose run failed or was skipped may be sent again, as with GitHub's Redeliver. */
function isRepeat(db: Database, hook: string, id: string): boolean {
  const earlier = db
    .select()
    .from(deliveries)
    .where(
      and(eq(deliveries.hook, hook), eq(deliveries.id, id), gt(deliveries.at, Date.now() - REMEMBERED_MS)),
    )
    .get();
  if (!earlier) return false;
  const status = listJobRuns(db, toHookJob(hook)).find(({ key }) => key === earlier.run)?.status;
  return status !== "failed" && status !== "skipped";
}

/** Call it right after its run was queued. */
function recordDelivery(db: Database, hook: string, id: string): void {
  const row = { hook, id, at: Date.now(), run: listJobRuns(db, toHookJob(hook))[0]?.key ?? 0 };
  db.delete(deliveries)
    .where(and(eq(deliveries.hook, hook), lt(deliveries.at, row.at - REMEMBERED_MS)))
    .run();
  upsertRow(db, deliveries, row);
}

/** In milliseconds. Negative if there is room now. */
function timeUntilRoom(db: Database, hook: string, perHour: number): number {
  const hourAgo = Date.now() - HOUR_MS;
  const lastHour = db
    .select({ at: deliveries.at })
    .from(deliveries)
    .where(and(eq(deliveries.hook, hook), gt(deliveries.at, hourAgo)))
    .orderBy(deliveries.at)
    .all();
  return (lastHour.at(-perHour)?.at ?? 0) - hourAgo;
}

function later(message: string, waitMs: number): UserError {
  return new UserError("rate_limited", message, Math.ceil(waitMs / 1000));
}
