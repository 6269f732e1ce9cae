import { UserError } from "../../../platform/errors.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import { getTimeZone, localTime } from "../../account/profile.ts";
import { commandUsageError } from "../../commands/command.ts";
import { firstWord } from "../../commands/command-line.ts";
import { applyConfig, configVersion, currentConfig, planConfig } from "../../config/config.ts";
import { applyMergePatch, type ConfigPath, patchAt, valueAt } from "../../config/diff.ts";
import { listConfigVersions, requireConfigVersion } from "../../config/versions.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Command, CommandAnswer } from "../../interfaces/command.ts";
import { asCode, FENCED, parseYaml, showChanges, toYaml } from "./text.ts";

const VERSIONS_SHOWN = 10;
const UNCHANGED = "The configuration is like that already.";
/** Anything else is taken as it was typed: in YAML a colon or a # would change a sentence. */
const STRUCTURED = /^(\[.*\]|\{(?!\{|args\}).*\}|"([^"\\]|\\.)*"|true|false|-?\d+(\.\d+)?)$/is;

const ACTIONS = new Map<string, (actor: Actor, words: string) => CommandAnswer | Promise<CommandAnswer>>([
  ["", show],
  ["show", show],
  ["set", set],
  ["unset", unset],
  ["check", async (actor, words) => preview(actor, await parseYaml(words))],
  ["apply", async (actor, words) => apply(actor, await parseYaml(words))],
  ["history", history],
  ["diff", diff],
  ["restore", (actor, words) => apply(actor, requireConfigVersion(actor.db, versionIn(words)))],
]);

export const configCommand: Command = {
  name: "config",
  usage:
    "[show <path> | set <path> <value> | unset <path> | check|apply <document> | history | diff|restore <version>]",
  summary: "Show or change the configuration",
  access: "private",
  run({ actor }, words) {
    const [word, rest] = firstWord(words);
    const action = ACTIONS.get(word);
    if (!action) throw commandUsageError(configCommand);
    return action(actor, rest);
  },
};

async function show(actor: Actor, words: string): Promise<CommandAnswer> {
  const { version, document } = currentConfig(actor);
  const value = words ? valueAt(document, existingPath(document, words)) : document;
  return {
    text: `Version ${version}:\n\n${asCode(await toYaml(value))}`,
    choices: [{ label: "History", command: "/config history" }],
  };
}

async function set(actor: Actor, words: string): Promise<CommandAnswer> {
  const [, key, typed] = /^([^\s=]+?)(?:\s*=\s*|:?\s+)(.+)$/s.exec(words) ?? [];
  if (!key || !typed) throw commandUsageError(configCommand);
  const value = STRUCTURED.test(typed) || FENCED.test(typed) ? await parseYaml(typed) : typed;
  const path = key.split(".");
  // Cleared first, so that a map replaces the old one and is not merged into it.
  const cleared = applyMergePatch(currentConfig(actor).document, patchAt(path, null));
  return apply(actor, applyMergePatch(cleared, patchAt(path, value)));
}

function unset(actor: Actor, words: string): CommandAnswer {
  const { document } = currentConfig(actor);
  return apply(actor, applyMergePatch(document, patchAt(existingPath(document, words), null)));
}

function history({ db }: Actor): CommandAnswer {
  const versions = listConfigVersions(db).slice(0, VERSIONS_SHOWN);
  const lines = versions.map(
    ({ version, at, author, changed }) =>
      `Version ${version}, ${localTime(at, getTimeZone(db))}, by ${author}: ${changed.map(inlineCode).join(", ")}`,
  );
  return {
    text: bulletList(lines) || "The configuration has never been changed.",
    choices: versions
      .slice(1, 4)
      .map(({ version }) => ({ label: `Compare ${version}`, command: `/config diff ${version}` })),
  };
}

function diff(actor: Actor, words: string): CommandAnswer {
  const version = versionIn(words);
  return {
    text: preview(actor, requireConfigVersion(actor.db, version)),
    choices: [{ label: `Restore version ${version}`, command: `/config restore ${version}` }],
  };
}

function preview(actor: Actor, document: unknown): string {
  const { changes } = planConfig(actor, document);
  return changes.length > 0 ? `That would change:\n\n${showChanges(changes)}` : UNCHANGED;
}

function apply(actor: Actor, document: unknown): CommandAnswer {
  const before = configVersion(actor.db);
  const { changes } = applyConfig(actor, document, { author: "command" });
  if (changes.length === 0) return UNCHANGED;
  return {
    text: `This is version ${configVersion(actor.db)}:\n\n${showChanges(changes)}`,
    choices: [{ label: `Go back to version ${before}`, command: `/config restore ${before}` }],
  };
}

function existingPath(document: unknown, words: string): ConfigPath {
  const path = words.split(".");
  if (valueAt(document, path) !== undefined) return path;
  throw words
    ? new UserError("not_found", `Nothing is set at ${inlineCode(words)}.`)
    : commandUsageError(configCommand);
}

function versionIn(words: string): number {
  if (!/^\d{1,9}$/.test(words)) throw commandUsageError(configCommand);
  return Number(words);
}
