import { z } from "zod";
import {
  type Endpoint,
  endpoint,
  excluded,
  getConfig,
  historyMerger,
  type Plugin,
  stopJob,
} from "../../actor/index.ts";
import { formatCount } from "../../cortex/index.ts";
import { inlineCode } from "../../platform/index.ts";
import { ACTIONS, type Action, applyHookAction, ShownHook, showHook } from "./actions.ts";
import { webhooksCommand } from "./command.ts";
import {
  buildHookToken,
  listHooks,
  madeSecret,
  requireHook,
  reseedHook,
  toHookJob,
  webhookTrigger,
} from "./hooks.ts";
import { deliveryEndpoint } from "./receive.ts";
import { webhooksSection } from "./section.ts";
import { deliveries, webhooks as hookRows } from "./tables.ts";

const ByName = z.object({ name: z.string().max(100) });

export const webhooks: Plugin = {
  name: "webhooks",
  config: [webhooksSection],
  triggers: [webhookTrigger],
  commands: [webhooksCommand],
  // An imported hook gets a new URL and a new secret.
  data: {
    tables: [
      excluded(hookRows, {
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
  },
  on: {
    revokeAccess: (actor) =>
      listHooks(actor.db).map(({ name }) => {
        reseedHook(actor, name);
        const stopped = stopJob(actor, toHookJob(name));
        const runs = stopped > 0 ? `, and I stopped ${formatCount(stopped, "run")} of it` : "";
        return `The webhook ${inlineCode(name)} has a new URL${runs}. If it is yours, give the URL to its sender.`;
      }),
    restored(actor) {
      for (const { name } of listHooks(actor.db)) reseedHook(actor, name);
    },
  },
  http: {
    endpoints: [
      deliveryEndpoint,
      endpoint({
        method: "get",
        path: "/api/webhooks",
        summary: "List the webhooks of the configuration, with their URLs and runs",
        response: z.object({ webhooks: z.array(ShownHook) }),
        run: (actor, { origin }) => ({
          webhooks: listHooks(actor.db).map((hook) => showHook(actor, hook, origin)),
        }),
      }),
      endpoint({
        method: "get",
        path: "/api/webhooks/{name}",
        summary: "Read a webhook's URL and runs",
        params: ByName,
        response: ShownHook,
        run: (actor, { params, origin }) => showHook(actor, requireHook(actor.db, params.name), origin),
      }),
      ...(Object.keys(ACTIONS) as Action[]).map(actionEndpoint),
    ],
  },
};

function actionEndpoint(action: Action): Endpoint {
  return endpoint({
    method: "post",
    path: `/api/webhooks/{name}/${action}`,
    summary: ACTIONS[action].summary,
    params: ByName,
    response: ShownHook,
    run: (actor, { params, origin }) => showHook(actor, applyHookAction(actor, params.name, action), origin),
  });
}
