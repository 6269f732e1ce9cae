// What the triggers that are switched on and off as a whole have in common.
import type { z } from "zod";
import type { Choice } from "../../cortex/messages/messages.ts";
import type { Actor } from "../interfaces/actor.ts";
import { applyConfig, currentConfig } from "../config/config.ts";
import { patched } from "../config/diff.ts";
import type { Endpoint } from "../interfaces/http.ts";
import { endpoint } from "../http/endpoint.ts";

type Control = (
  method: Endpoint["method"],
  path: string,
  summary: string,
  act?: (actor: Actor) => void,
) => Endpoint;

export const SAYINGS = { off: "is off", paused: "is paused", on: "is on" };

/** Makes endpoints under /api/`key` that act, and then answer with the trigger's status. */
export function controlsOf<Status>(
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

export function setEnabled(actor: Actor, key: string, enabled: boolean): void {
  const document = patched(currentConfig(actor).document, { [key]: { enabled } });
  applyConfig(actor, document, { author: "command" });
}

/** The buttons of the command `key`. `run` labels the one that starts it now, if it has anything to start on. */
export function switchesOf(key: string, state: keyof typeof SAYINGS, run?: string): Choice[] {
  const choice = (label: string, verb: string): Choice => ({ label, command: `/${key} ${verb}` });
  if (state === "off") return [choice("Turn on", "on")];
  const start = state === "paused" ? [choice("Resume", "resume")] : run ? [choice(run, "run")] : [];
  return [...start, choice("Turn off", "off")];
}
