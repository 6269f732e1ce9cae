import { z } from "zod";
import { literal } from "../../platform/markdown.ts";
import type { Endpoint } from "../../actor/interfaces/http.ts";
import { endpoint } from "../../actor/http/endpoint.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { stopJob } from "../../actor/triggers/jobs.ts";
import { counted } from "../../cortex/recall/lines.ts";
import { webhooksCommand } from "./command.ts";
import { jobOf, listHooks, requireHook, reseedHook, webhookTrigger } from "./hooks.ts";
import { receive } from "./receive.ts";
import { webhooksSection } from "./section.ts";
import { ACTIONS, type Action, ShownHook, showHook, steer } from "./steering.ts";
import { webhookData } from "./holding.ts";

const ByName = z.object({ name: z.string().max(100) });

export const webhooks: Plugin = {
name: "webhooks",
config: [webhooksSection],
triggers: [webhookTrigger],
commands: [webhooksCommand],
data: webhookData,
on: {
revokeAccess: (actor) =>
    listHooks(actor.db).map(({ name }) => {
      reseedHook(actor, name);
      const stopped = stopJob(actor, jobOf(name));
      const runs = stopped > 0 ? `, and I stopped ${counted(stopped, "run")} of it` : "";
      return `The webhook ${literal(name)} has a new URL${runs}. If it is yours, give the URL to its sender.`;
    }),
restored(actor) {
    for (const { name } of listHooks(actor.db)) reseedHook(actor, name);
  } },
http: {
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
  ] },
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
