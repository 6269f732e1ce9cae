import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { matchesAny } from "../../actor/config/agents.ts";
import { addressesIn } from "../../actor/approvals/user-urls.ts";
import { endpoint, Raw, Upload } from "../../actor/http/endpoint.ts";
import { requireStorage } from "../../actor/billing/storage.ts";
import { secretValues } from "../../actor/account/secrets.ts";
import { isPaused, startJob } from "../../actor/triggers/jobs.ts";
import { termsOf } from "../../actor/triggers/terms.ts";
import type { UploadTerms } from "../../actor/interfaces/http.ts";
import { uploaded } from "../../actor/http/upload.ts";
import { hash } from "../../platform/hash.ts";
import { Refusal } from "../../platform/errors.ts";
import { isRepeat, recordDelivery, timeUntilRoom } from "./deliveries.ts";
import { type Hook, jobOf, listHooks, webhookTrigger } from "./hooks.ts";
import { deliveryIdOf, eventOf, payloadOf } from "./payload.ts";
import { fillPrompt } from "./prompt.ts";
import { settingsOf } from "./section.ts";
import { MOST_KB, type Settings } from "./settings.ts";
import { type Delivery, signatureFault } from "./signature.ts";
import { madeSecret, noSuchHook, readToken } from "./token.ts";

const BACKLOG = 30;
const BUSY_MS = 60_000;

const BODY: UploadTerms = {
  type: "application/json",
  schema: z.unknown().describe("A URL-encoded form or text is taken too"),
  maxBytes: MOST_KB * 1024,
  advice: "Send less.",
};

export const receive = endpoint({
  method: "post",
  path: "/api/hooks/{token}",
  summary:
    "Deliver to a webhook, whose URL is the credential. 202 if that starts a run, 200 if it is repeated or ignored",
  params: z.object({ token: z.string().max(200) }),
  headers: z.object({}).catchall(z.string()),
  body: Upload,
  upload: BODY,
  status: 202,
  response: Raw,
  account: ({ params }, env) => readToken(env, params.token).account,
  async run(actor, { params, headers, body }) {
    const bytes = await buffer(uploaded(body, BODY));
    const { seed } = readToken(actor.env, params.token);
    const hook = listHooks(actor.db).find((each) => each.seed === seed);
    if (!hook) throw noSuchHook();
    const settings = settingsOf(actor, hook);
    const delivery = { headers: new Headers(headers), body: bytes };
    admit(actor, hook, settings, delivery);
    return actor.db.transaction(() => take(actor, hook, settings, delivery));
  },
});

function admit(actor: Actor, { seed }: Hook, settings: Settings, delivery: Delivery): void {
  if (delivery.body.length > settings.max_kb * 1024)
    throw new Refusal("too_large", `The body is over this webhook's limit of ${settings.max_kb} KB.`);
  const secret = settings.secret
    ? secretValues(actor).find(({ name }) => name === settings.secret)?.value
    : madeSecret(actor, seed);
  if (!secret)
    throw new Refusal("unavailable", "This webhook's secret is gone. Its owner has to store it again.");
  const fault = signatureFault(settings, secret, delivery, Date.now());
  if (fault) throw new Refusal("unauthorized", fault);
}

/** A delivery that is refused is not remembered, so that the sender's retry counts. */
function take(actor: Actor, { name }: Hook, settings: Settings, delivery: Delivery): Response {
  const { db } = actor;
  const payload = payloadOf(delivery);
  const event = eventOf(delivery, payload);
  const wanted = [event, event.split(".")[0] ?? ""].some((each) => matchesAny(settings.events, each));
  if (!wanted || delivery.headers.get("X-GitHub-Event") === "ping")
    return Response.json({ status: "ignored" });

  const id = hash("delivery", deliveryIdOf(delivery, settings.id_header) ?? crypto.randomUUID());
  if (isRepeat(db, name, id)) return Response.json({ status: "repeated" });

  if (isPaused(actor, jobOf(name))) throw new Refusal("unavailable", "This webhook is paused.");
  const wait = timeUntilRoom(db, name, settings.per_hour);
  if (wait > 0) throw later(`This webhook takes ${settings.per_hour} deliveries an hour.`, wait);
  requireStorage(actor);

  const { prompt } = settings;
  const job = {
    ...termsOf(actor, settings, name),
    id: jobOf(name),
    trigger: webhookTrigger,
    chosen: addressesIn(prompt),
  };
  const text = fillPrompt(prompt, { event, payload });
  if (!startJob(actor, job, { text, untrusted: true, backlog: BACKLOG }))
    throw later(`${BACKLOG} deliveries are waiting for their runs.`, BUSY_MS);
  recordDelivery(db, name, id);
  return Response.json({ status: "accepted" }, { status: 202 });
}

function later(message: string, waitMs: number): Refusal {
  return new Refusal("rate_limited", message, Math.ceil(waitMs / 1000));
}
