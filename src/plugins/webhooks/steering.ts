// What the owner can see of a hook and do to it, by API and by command alike.
import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { historyOf, ShownRun } from "../../actor/triggers/history.ts";
import { isPaused, setPaused } from "../../actor/triggers/jobs.ts";
import { type Hook, jobOf, requireHook, reseedHook } from "./hooks.ts";
import { settingsOf } from "./section.ts";
import { madeSecret, tokenOf } from "./token.ts";

export const ShownHook = z.object({
  name: z.string(),
  url: z.string().describe("Whoever has it can deliver, unless the hook asks for a signature"),
  secret: z.string().optional().describe("To sign with, if Dormouse made it"),
  paused: z.boolean(),
  runs: z.array(ShownRun).describe("Newest first"),
});

export const ACTIONS = {
  pause: {
    summary: "Refuse a webhook's deliveries",
    act: (actor: Actor, name: string) => setPaused(actor, jobOf(name), true),
  },
  resume: {
    summary: "Take a webhook's deliveries again",
    act: (actor: Actor, name: string) => setPaused(actor, jobOf(name), false),
  },
  rotate: { summary: "Give a webhook a new URL, and a new secret if Dormouse made it", act: reseedHook },
};

export type Action = keyof typeof ACTIONS;

export function steer(actor: Actor, name: string, action: Action): Hook {
  ACTIONS[action].act(actor, requireHook(actor.db, name).name);
  return requireHook(actor.db, name);
}

export function showHook(actor: Actor, hook: Hook, origin: string): z.infer<typeof ShownHook> {
  const { name, seed } = hook;
  const { signature, secret } = settingsOf(actor, hook);
  return {
    name,
    url: `${origin}/api/hooks/${tokenOf(actor, seed)}`,
    secret: signature === "none" || secret ? undefined : madeSecret(actor, seed),
    paused: isPaused(actor, jobOf(name)),
    runs: historyOf(actor.db, jobOf(name)),
  };
}
