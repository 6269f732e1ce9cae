import { z } from "zod";
import { literal } from "../../actor/command.ts";
import { type Endpoint, endpoint } from "../../actor/endpoint.ts";
import type { Plugin } from "../../actor/plugin.ts";
import { stopJob } from "../../actor/unattended/jobs.ts";
import { historyMover } from "../../actor/unattended/moving.ts";
import { counted } from "../../cortex/lines.ts";
import { webhooksCommand } from "./command.ts";
import { holding } from "./holding.ts";
import { jobOf, listHooks, requireHook, reseedHook, webhookTrigger } from "./hooks.ts";
import { receive } from "./receive.ts";
import { webhooksSection } from "./section.ts";
import { ACTIONS, type Action, ShownHook, showHook, steer } from "./steering.ts";

const ByName = z.object({ name: z.string().max(100) });

export const webhooks: Plugin = {
  holding,
  sections: [webhooksSection],
  triggers: [webhookTrigger],
  commands: [webhooksCommand],
  movers: [historyMover("webhook-runs", ({ db }) => listHooks(db).map(({ name }) => jobOf(name)))],
  revokeAccess: (actor) =>
    listHooks(actor.db).map(({ name }) => {
      reseedHook(actor, name);
      const stopped = stopJob(actor, jobOf(name));
      const runs = stopped > 0 ? `, and I stopped ${counted(stopped, "run")} of it` : "";
      return `The webhook ${literal(name)} has a new URL${runs}. If it is yours, give the URL to its sender.`;
    }),
  onRestore(actor) {
    for (const { name } of listHooks(actor.db)) reseedHook(actor, name);
  },
  endpoints: [
    receive,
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
    ...(Object.keys(ACTIONS) as Action[]).map(steering),
  ],
};

function steering(action: Action): Endpoint {
  return endpoint({
    method: "post",
    path: `/api/webhooks/{name}/${action}`,
    summary: ACTIONS[action].summary,
    params: ByName,
    response: ShownHook,
    run: (actor, { params, origin }) => showHook(actor, steer(actor, params.name, action), origin),
  });
}
