import { configOf } from "../../actor/config/config.ts";
import { withheld, type DataPolicy } from "../../actor/interfaces/table-policy.ts";
import { listHooks, reseedHook, jobOf } from "./hooks.ts";
import { webhooksSection } from "./section.ts";
import { deliveries, webhooks } from "./tables.ts";
import { madeSecret, tokenOf } from "./token.ts";
import { historyMover } from "../../actor/triggers/moving.ts";

/** An imported hook gets a new URL and a new secret. */
export const webhookData: DataPolicy = {
  tables: [withheld(webhooks, {
erase: "no-text", merge: historyMover("webhook-runs", ({ db }) => listHooks(db).map(({ name }) => jobOf(name))) }), withheld(deliveries, { erase: "no-text" })],
  secrets: (actor) =>
    listHooks(actor.db).flatMap(({ seed }) => [tokenOf(actor, seed), madeSecret(actor, seed)]),
  onImport(actor) {
    for (const name of Object.keys(configOf(actor, webhooksSection))) reseedHook(actor, name);
  },
};
