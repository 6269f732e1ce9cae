// The policies of the kernel's own tables.

import { sql } from "drizzle-orm";
import type { Actor } from "./interfaces/actor.ts";
import { agenda } from "../platform/scheduler/tables.ts";
import { changes, grants, approvals } from "./approvals/tables.ts";
import { DISTINCTIVE_SECRET } from "./config/validate.ts";
import { API_CHANNEL, apiAddress, type Conversation } from "./conversations/conversations.ts";
import { KEY_PREFIX } from "./account/keys.ts";
import { apiKeys, profile, secrets, links } from "./account/tables.ts";
import { revokeJobGrants } from "./approvals/grants.ts";
import { guestStorage, guestTokens, spending } from "./billing/tables.ts";
import { carried, derived, shown, withheld, type DataPolicy } from "./interfaces/table-policy.ts";
import { idempotencyKeys } from "./http/tables.ts";
import { TimeZone, nameAdopted } from "./account/profile.ts";
import type { Run } from "./runs/runs.ts";
import { secretValues } from "./account/secrets.ts";
import { jobRuns, jobStates } from "./triggers/tables.ts";
import { pathOf } from "../platform/file-path.ts";
import { shelfOf } from "./workspace/paths.ts";
import { seeded } from "./workspace/persona.ts";
import { fileChunks, files } from "./workspace/tables.ts";
import { hash } from "../platform/hash.ts";
import { signBlocks, vectors } from "../cortex/search/tables.ts";
import { shown as sentParts, outbox } from "./outbox/tables.ts";
import { conversations, shares, summaries } from "./conversations/tables.ts";
import { messages, heads, edges, journal, payloads, usage, snapshots, frameWords, tree } from "../cortex/tables.ts";
import { config } from "./config/tables.ts";
import { configForgetter } from "./erasure/config-eraser.ts";
import { settingsMover } from "./linking/mergers/settings.ts";
import { fileForgetter } from "./erasure/file-eraser.ts";
import { fileMover, versionMover } from "./linking/mergers/files.ts";
import { titleForgetter, shareForgetter, summaryForgetter } from "./erasure/conversation-erasers.ts";
import { conversationMover, messageMover, shownMover } from "./linking/mergers/conversations.ts";
import { messageForgetter, memoryForgetter } from "./erasure/cortex-erasers.ts";
import { memoryMover, edgeMover } from "./linking/mergers/memories.ts";
import { shareMover } from "./linking/mergers/shares.ts";
import { runs, steps } from "./runs/tables.ts";
import { turnForgetter } from "./erasure/turn-eraser.ts";
import { stepForgetter } from "./erasure/step-eraser.ts";
import { approvalForgetter } from "./approvals/approvals.ts";
import { nameForgetter, keyForgetter } from "./erasure/account-erasers.ts";
import { jobForgetter } from "./triggers/history.ts";
import { historyMover } from "./triggers/moving.ts";
import { outboxForgetter } from "./outbox/outbox.ts";
import { changeForgetter } from "./approvals/changes.ts";
import { answerForgetter } from "./http/idempotency.ts";
import { marks } from "../platform/db/tables.ts";
import { movedKeys } from "./linking/tables.ts";
import { codesOf } from "./linking/codes.ts";
import { findRunKind } from "./interfaces/run-kind.ts";

const CONVERSATION = conversations.key;
const MESSAGE = messages.seq;

const NO_TEXT = { erase: "no-text" } as const;

export const kernelData: DataPolicy = {
  tables: [
    // They are merged in this order, and each may refer to what those before it have brought.
    carried(config, { erase: configForgetter, merge: settingsMover, without: ["origin"] }),
    carried(files, {
      erase: fileForgetter,
      merge: fileMover,
      adapt: (file) => ({ ...file, path: pathOf(file.path), shelf: shelfOf(file.path) }),
    }),
    derived(fileChunks, { erase: fileForgetter, merge: versionMover }),
    carried(conversations, {
      erase: titleForgetter, merge: conversationMover, adapt: ontoTheWeb,
      // A helper is discarded a moment after the work that it was part of.
      references: [{ from: sql`setup ->> '$.home.conversation'`, to: CONVERSATION, where: sql`setup ->> 'parent' IS NULL` }],
    }),
    carried(messages, { erase: messageForgetter, merge: messageMover, references: [{ from: messages.conversation, to: CONVERSATION }] }),
    withheld(sentParts, { ...NO_TEXT, merge: shownMover }),
    derived(heads, { erase: memoryForgetter, merge: memoryMover }),
    derived(edges, { ...NO_TEXT, merge: edgeMover }),
    carried(shares, { erase: shareForgetter, merge: shareMover }),

    carried(journal, NO_TEXT),
    carried(payloads, { erase: memoryForgetter, verbatim: true }),
    carried(usage, NO_TEXT),
    carried(snapshots, NO_TEXT),
    carried(runs, {
      erase: turnForgetter, adapt: requireQuestion,
      references: [
        // One that ended without starting outlasts a discarded conversation.
        { from: runs.conversation, to: CONVERSATION, where: sql`ending IS NULL OR question IS NOT NULL` },
        { from: runs.question, to: MESSAGE },
        { from: sql`question + gathered - 1`, to: MESSAGE },
        { from: runs.reply, to: MESSAGE },
      ],
    }),
    carried(steps, { erase: stepForgetter }),
    carried(summaries, { erase: summaryForgetter }),
    carried(grants, { erase: approvalForgetter }),
    carried(profile, {
      erase: nameForgetter,
      overwrites: true,
      adapt: (row) => ({ ...row, id: 1, timezone: TimeZone.nullable().parse(row.timezone) }),
    }),
    carried(jobStates, NO_TEXT),
    carried(jobRuns, {
      erase: jobForgetter,
      // A trigger with only one job, such as the heartbeat, names that after its cause.
      merge: historyMover("trigger-runs", ({ triggers }) => triggers.map(({ cause }) => cause)),
      references: [{ from: jobRuns.conversation, to: CONVERSATION }, { from: jobRuns.reply, to: MESSAGE }],
    }),

    shown(spending, NO_TEXT),
    shown(secrets, { ...NO_TEXT, without: ["sealed"] }),
    shown(apiKeys, { erase: keyForgetter, without: ["hash", "hint"] }),
    shown(links, { ...NO_TEXT, without: ["code", "askedIn", "progress"] }),

    derived(frameWords, { erase: memoryForgetter }),
    // Vectors go with their memories and messages.
    ...[tree, vectors, signBlocks].map((table) => derived(table, NO_TEXT)),

    withheld(outbox, { erase: outboxForgetter }),
    withheld(approvals, { erase: approvalForgetter }),
    withheld(changes, { erase: changeForgetter }),
    withheld(idempotencyKeys, { erase: answerForgetter }),
    ...[agenda, marks, movedKeys, guestTokens, guestStorage].map((table) => withheld(table, NO_TEXT)),
  ],
  kv: [seeded, nameAdopted],
  // The old account goes on running its jobs, and with their grants both would act.
  onImport: ({ db }) => revokeJobGrants(db),
  secrets: (actor) => [
codesOf(actor.account),
    new RegExp(`${KEY_PREFIX}${actor.account}_[0-9a-f]+`, "g"),
    ...secretValues(actor)
      .map(({ value }) => value)
      .filter(({ length }) => length >= DISTINCTIVE_SECRET),
  ],
};

function requireQuestion(run: Run): Run {
  if (run.gathered < 1 || (run.reply !== null && run.question === null))
    throw new Error("it answers no message.");
  return run;
}

/**
 * A conversation from a chat app goes on in the web chat. Its address names an agent of another account, and if it
 * were kept, whoever writes an export could have Dormouse speak anywhere.
 */
function ontoTheWeb(conversation: Conversation, actor: Actor): Conversation {
  const { channel, name } = conversation;
  if (channel === API_CHANNEL || findRunKind(actor, conversation)) return conversation;
  return { ...conversation, ...apiAddress(`${channel}-${hash("imported", name).slice(0, 12)}`) };
}
