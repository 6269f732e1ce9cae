// What the triggers that are switched on and off as a whole have in common.
import type { z } from "zod";
import type { Choice } from "../../cortex/messages/messages.ts";
import { applyConfig, currentConfig } from "../config/config.ts";
import { applyMergePatch } from "../config/diff.ts";
import { endpoint } from "../http/endpoint.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { Endpoint } from "../interfaces/http.ts";

type Control = (
  method: Endpoint["method"],
  path: string,
  summary: string,
  act?: (actor: Actor) => void,
) => Endpoint;

export const STATE_LABELS = { off: "is off", paused: "is paused", on: "is on" };

/** Makes endpoints under /api/`key` that act, and then answer with the trigger's status. */
export function createControlEndpoint<Status>(
  key: string,
  response: z.ZodType<Status>,
  statusOf: (actor: Actor) => Status,
): Control {
  return (method, path, summary, act) =>
    endpoint({
      method,
      path: `/api/${key}${path}`,
      summary,
      response,
      run(actor) {
        act?.(actor);
        return statusOf(actor);
      },
    });
}

export function setTriggerEnabled(actor: Actor, key: string, enabled: boolean): void {
  const document = applyMergePatch(currentConfig(actor).document, { [key]: { enabled } });
  applyConfig(actor, document, { author: "command" });
}

/** The buttons of the command `key`. `run` labels the one that starts it now, if it has anything to start on. */
export function buildTriggerButtons(key: string, state: keyof typeof STATE_LABELS, run?: string): Choice[] {
  const choice = (label: string, verb: string): Choice => ({ label, command: `/${key} ${verb}` });
  if (state === "off") return [choice("Turn on", "on")];
  const start = state === "paused" ? [choice("Resume", "resume")] : run ? [choice(run, "run")] : [];
  return [...start, choice("Turn off", "off")];
}
