import type { Actor } from "../../actor/interfaces/actor.ts";
import { configOf, Name, namedEntries } from "../../actor/config/config.ts";
import type { Section } from "../../actor/interfaces/config-section.ts";
import { checkSecret } from "../../actor/config/validate.ts";
import { resetPermissions } from "../../actor/triggers/jobs.ts";
import { checkTerms } from "../../actor/triggers/terms.ts";
import { dropHook, type Hook, jobOf, reseedHook } from "./hooks.ts";
import { unknownSlots } from "./prompt.ts";
import { Settings } from "./settings.ts";

const MOST_HOOKS = 50;

export const webhooksSection: Section<Record<string, Settings>> = {
  key: "webhooks",
  schema: namedEntries(Name, Settings, MOST_HOOKS, "hooks"),
  *check(hooks, read, actor) {
    for (const [name, hook] of Object.entries(hooks)) {
      const path = `webhooks.${name}`;
      yield* checkTerms(path, hook, read, actor);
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
      else if (before[name]?.prompt !== prompt) resetPermissions(actor, jobOf(name));
    }
  },
};

export function settingsOf(actor: Actor, { name }: Hook): Settings {
  const settings = configOf(actor, webhooksSection)[name];
  if (!settings) throw new Error(`The webhook "${name}" has a row and no settings.`);
  return settings;
}
