// What the owner can see of a hook and do to it, by API and by command alike.
import { z } from "zod";
import { type Actor, isJobPaused, JobRunResponse, readJobHistory, setJobPaused } from "../../actor/index.ts";
import { buildHookToken, type Hook, madeSecret, requireHook, reseedHook, toHookJob } from "./hooks.ts";
import { getHookSettings } from "./section.ts";

export const ShownHook = z.object({
  name: z.string(),
  url: z.string().describe("Whoever has it can deliver, unless the hook asks for a signature"),
  secret: z.string().optional().describe("To sign with, if Dormouse made it"),
  paused: z.boolean(),
  runs: z.array(JobRunResponse).describe("Newest first"),
});

export const ACTIONS = {
  pause: {
    summary: "Refuse a webhook's deliveries",
    act: (actor: Actor, name: string) => setJobPaused(actor, toHookJob(name), true),
  },
  resume: {
    summary: "Take a webhook's deliveries again",
    act: (actor: Actor, name: string) => setJobPaused(actor, toHookJob(name), false),
  },
  rotate: { summary: "Give a webhook a new URL, and a new secret if Dormouse made it", act: reseedHook },
};

export type Action = keyof typeof ACTIONS;

export function applyHookAction(actor: Actor, name: string, action: Action): Hook {
  ACTIONS[action].act(actor, requireHook(actor.db, name).name);
  return requireHook(actor.db, name);
}

export function showHook(actor: Actor, hook: Hook, origin: string): z.infer<typeof ShownHook> {
  const { name, seed } = hook;
  const { signature, secret } = getHookSettings(actor, hook);
  return {
    name,
    url: `${origin}/api/hooks/${buildHookToken(actor, seed)}`,
    secret: signature === "none" || secret ? undefined : madeSecret(actor, seed),
    paused: isJobPaused(actor, toHookJob(name)),
    runs: readJobHistory(actor, toHookJob(name)),
  };
}
