import { z } from "zod";
import { readMessage } from "../../cortex/messages/messages.ts";
import type { Database } from "../../platform/db/database.ts";
import { settings, validSettings } from "../../platform/settings.ts";
import { readConversation } from "../conversations/conversations.ts";
import type { Actor } from "../interfaces/actor.ts";
import { findRunKind } from "../interfaces/run-kind.ts";
import type { ActorTool, ToolContext } from "../interfaces/tool.ts";
import { type Run, requireRun } from "../runs/runs.ts";

const HANDLED_KEY = "restore-handled";

export const restoreSettings = settings({
  RESTORED_AT: z.iso
    .datetime({ offset: true, error: "must be a time such as 2027-01-31T09:00:00Z" })
    .optional()
    .describe(
      "When Dormouse started again from [a backup](../hosting/deploy.md#backup-and-restore). Nothing from before then starts an action unasked, and older keys and sign-ins end. `npm run serve` sets it",
    ),
});

export function restoredAt(env: object): number | undefined {
  const time = validSettings(restoreSettings, env)?.RESTORED_AT;
  return time === undefined ? undefined : Date.parse(time);
}

/** Runs `act` the first time that an object starts after a restore. */
export function onceAfterRestore(db: Database, env: object, act: (at: number) => void): void {
  const at = restoredAt(env);
  // Kept outside the kv table, which is emptied when the account is linked to another.
  const { kv } = db.$client;
  if (at === undefined || kv.get(HANDLED_KEY) === at) return;
  db.transaction(() => {
    // A time that was set too far ahead must not refuse the credentials that are yet to be made.
    act(Math.min(at, Date.now()));
    kv.put(HANDLED_KEY, at);
  });
}

export function isBeforeRestore(env: object, time: number): boolean {
  return time < (restoredAt(env) ?? Number.NEGATIVE_INFINITY);
}

/** Why a call needs approval whatever was granted: work from before a restore may have made it already. */
export function reasonAfterRestore({ actor, run }: ToolContext, tool: ActorTool): string | undefined {
  const { effect = "external" } = tool;
  const actsOutside = effect === "external" || (effect !== "read" && tool.destination !== undefined);
  if (!actsOutside || restoredAt(actor.env) === undefined) return undefined;
  return isBeforeRestore(actor.env, findStart(actor, run))
    ? "I was restored from a backup since this work began, so I may have made this call already."
    : undefined;
}

/** When the work that a turn is part of was asked for, or fell due. */
function findStart(actor: Actor, run: Run): number {
  const { db } = actor;
  const conversation = readConversation(db, run.conversation);
  const parent = conversation.setup?.parent;
  if (parent) return findStart(actor, requireRun(db, parent));
  return (
    findRunKind(actor, conversation)?.turnPolicy?.(actor, conversation)?.askedAt ??
    (run.question === null ? Date.now() : readMessage(db, run.question).at)
  );
}
