import {
  type Actor,
  ConfigName,
  type ConfigSection,
  checkJobOptions,
  checkSecret,
  getConfig,
  namedEntries,
  resetPermissions,
} from "../../actor/index.ts";
import { dropHook, type Hook, reseedHook, toHookJob } from "./hooks.ts";
import { unknownSlots } from "./prompt.ts";
import { HookSettings } from "./settings.ts";

const MAX_HOOKS = 50;

export const webhooksSection: ConfigSection<Record<string, HookSettings>> = {
  key: "webhooks",
  noteAfterMerge:
    "Your webhooks have new URLs and secrets, which /webhooks shows. Give them to their senders.",
  schema: namedEntries(ConfigName, HookSettings, MAX_HOOKS, "hooks"),
  *check(hooks, read, actor) {
    for (const [name, hook] of Object.entries(hooks)) {
      const path = `webhooks.${name}`;
      yield* checkJobOptions(path, hook, read, actor);
      yield* checkSecret(actor, `${path}.secret`, hook.secret);
      if (hook.secret && hook.signature === "none")
        yield `${path}.signature: must name a scheme, or the secret checks nothing`;
      if (hook.signature_header && hook.signature !== "hmac")
        yield `${path}.signature_header: needs "signature: hmac"`;
      for (const slot of unknownSlots(hook.prompt))
        yield `${path}.prompt: ${slot} stands for nothing. Use {{event}}, {{payload}} or {{payload.a.path}}`;
    }
  },
  apply(actor, hooks, before) {
    for (const name of Object.keys(before)) if (!Object.hasOwn(hooks, name)) dropHook(actor, name);
    for (const [name, { prompt }] of Object.entries(hooks)) {
      if (!Object.hasOwn(before, name)) reseedHook(actor, name);
      else if (before[name]?.prompt !== prompt) resetPermissions(actor, toHookJob(name));
    }
  },
};

export function getHookSettings(actor: Actor, { name }: Hook): HookSettings {
  const settings = getConfig(actor, webhooksSection)[name];
  if (!settings) throw new Error(`The webhook "${name}" has a row and no settings.`);
  return settings;
}
