import { type DataPolicy, excluded, getConfig, historyMerger } from "../../actor/index.ts";
import { listHooks, reseedHook, toHookJob } from "./hooks.ts";
import { webhooksSection } from "./section.ts";
import { deliveries, webhooks } from "./tables.ts";
import { buildHookToken, madeSecret } from "./token.ts";

/** An imported hook gets a new URL and a new secret. */
export const webhookData: DataPolicy = {
  tables: [
    excluded(webhooks, {
      erase: "no-text",
      merge: historyMerger("webhook-runs", ({ db }) => listHooks(db).map(({ name }) => toHookJob(name))),
    }),
    excluded(deliveries, { erase: "no-text" }),
  ],
  secrets: (actor) =>
    listHooks(actor.db).flatMap(({ seed }) => [buildHookToken(actor, seed), madeSecret(actor, seed)]),
  onImport(actor) {
    for (const name of Object.keys(getConfig(actor, webhooksSection))) reseedHook(actor, name);
  },
};
