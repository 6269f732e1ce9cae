// The policies of the kernel's own tables.

import { sql } from "drizzle-orm";
import { signBlocks, vectors } from "../cortex/search/tables.ts";
import {
  edges,
  frameWords,
  heads,
  journal,
  memoryUsageTable,
  merkleTree,
  messages,
  payloads,
  snapshots,
} from "../cortex/tables.ts";
import { kvTable } from "../platform/db/tables.ts";
import { parseFilePath } from "../platform/file-path.ts";
import { hash } from "../platform/hash.ts";
import { agenda } from "../platform/scheduler/tables.ts";
import { KEY_PREFIX } from "./account/keys.ts";
import { nameAdopted, TimeZone } from "./account/profile.ts";
import { secretValues } from "./account/secrets.ts";
import { apiKeys, links, profile, secrets } from "./account/tables.ts";
import { changeEraser } from "./approvals/changes.ts";
import { revokeAllJobGrants } from "./approvals/grants.ts";
import { approvals, changes, grants } from "./approvals/tables.ts";
import { guestStorage, guestTokens, spending } from "./billing/tables.ts";
import { config } from "./config/tables.ts";
import { MIN_SECRET_MATCH_LENGTH } from "./config/validate.ts";
import { API_CHANNEL, apiAddress, type Conversation } from "./conversations/conversations.ts";
import { conversations, shares, summaries } from "./conversations/tables.ts";
import { approvalEraser, keyEraser, nameEraser } from "./erasure/account-erasers.ts";
import { configEraser } from "./erasure/config-eraser.ts";
import { shareEraser, summaryEraser, titleEraser } from "./erasure/conversation-erasers.ts";
import { memoryEraser, messageEraser } from "./erasure/cortex-erasers.ts";
import { fileEraser } from "./erasure/file-eraser.ts";
import { stepEraser, turnEraser } from "./erasure/run-erasers.ts";
import { answerEraser } from "./http/idempotency.ts";
import { idempotencyKeys } from "./http/tables.ts";
import type { Actor } from "./interfaces/actor.ts";
import { findRunKind } from "./interfaces/run-kind.ts";
import { type DataPolicy, derived, excluded, exportOnly, portable } from "./interfaces/table-policy.ts";
import { buildLinkCodePattern } from "./linking/codes.ts";
import { conversationMerger, messageMerger, sentPartMerger } from "./linking/mergers/conversations.ts";
import { fileMerger, shareMerger, versionMerger } from "./linking/mergers/files.ts";
import { edgeMerger, memoryMerger } from "./linking/mergers/memories.ts";
import { settingsMerger } from "./linking/mergers/settings.ts";
import { movedKeys } from "./linking/tables.ts";
import { outboxEraser } from "./outbox/outbox.ts";
import { outbox, sentParts } from "./outbox/tables.ts";
import type { Run } from "./runs/runs.ts";
import { runs, steps } from "./runs/tables.ts";
import { historyMerger, jobEraser } from "./triggers/history.ts";
import { jobRuns, jobStates } from "./triggers/tables.ts";
import { getFileArea } from "./workspace/paths.ts";
import { personaSeeded } from "./workspace/persona.ts";
import { fileChunks, files } from "./workspace/tables.ts";

const CONVERSATION = conversations.key;
const MESSAGE = messages.seq;

const NO_TEXT = { erase: "no-text" } as const;

export const kernelData: DataPolicy = {
  tables: [
    // They are merged in this order, and each may refer to what those before it have brought.
    portable(config, { erase: configEraser, merge: settingsMerger, without: ["origin"] }),
    derived(fileChunks, { erase: fileEraser, merge: versionMerger }),
    portable(files, {
      erase: fileEraser,
      merge: fileMerger,
      adapt: (file) => ({ ...file, path: parseFilePath(file.path), shelf: getFileArea(file.path) }),
    }),
    portable(conversations, {
      erase: titleEraser,
      merge: conversationMerger,
      adapt: ontoTheWeb,
      // A helper is discarded a moment after the work that it was part of.
      references: [
        {
          from: sql`setup ->> '$.home.conversation'`,
          to: CONVERSATION,
          where: sql`setup ->> 'parent' IS NULL`,
        },
      ],
    }),
    portable(messages, {
      erase: messageEraser,
      merge: messageMerger,
      references: [{ from: messages.conversation, to: CONVERSATION }],
    }),
    excluded(sentParts, { ...NO_TEXT, merge: sentPartMerger }),
    derived(heads, { erase: memoryEraser, merge: memoryMerger }),
    derived(edges, { ...NO_TEXT, merge: edgeMerger }),
    portable(shares, { erase: shareEraser, merge: shareMerger }),

    portable(journal, NO_TEXT),
    portable(payloads, { erase: memoryEraser, verbatim: true }),
    portable(memoryUsageTable, NO_TEXT),
    portable(snapshots, NO_TEXT),
    portable(runs, {
      erase: turnEraser,
      adapt: requireQuestion,
      references: [
        // One that ended without starting outlasts a discarded conversation.
        { from: runs.conversation, to: CONVERSATION, where: sql`ending IS NULL OR question IS NOT NULL` },
        { from: runs.question, to: MESSAGE },
        { from: sql`question + gathered - 1`, to: MESSAGE },
        { from: runs.reply, to: MESSAGE },
      ],
    }),
    portable(steps, { erase: stepEraser }),
    portable(summaries, { erase: summaryEraser }),
    portable(grants, { erase: approvalEraser }),
    portable(profile, {
      erase: nameEraser,
      overwrites: true,
      adapt: (row) => ({ ...row, id: 1, timezone: TimeZone.nullable().parse(row.timezone) }),
    }),
    portable(jobStates, NO_TEXT),
    portable(jobRuns, {
      erase: jobEraser,
      // A trigger with only one job, such as the heartbeat, names that after its cause.
      merge: historyMerger("trigger-runs", ({ triggers }) => triggers.map(({ cause }) => cause)),
      references: [
        { from: jobRuns.conversation, to: CONVERSATION },
        { from: jobRuns.reply, to: MESSAGE },
      ],
    }),

    exportOnly(spending, NO_TEXT),
    exportOnly(secrets, { ...NO_TEXT, without: ["sealed"] }),
    exportOnly(apiKeys, { erase: keyEraser, without: ["hash", "hint"] }),
    exportOnly(links, { ...NO_TEXT, without: ["code", "askedIn", "progress"] }),

    derived(frameWords, { erase: memoryEraser }),
    // Vectors go with their memories and messages.
    ...[merkleTree, vectors, signBlocks].map((table) => derived(table, NO_TEXT)),

    excluded(outbox, { erase: outboxEraser }),
    excluded(approvals, { erase: approvalEraser }),
    excluded(changes, { erase: changeEraser }),
    excluded(idempotencyKeys, { erase: answerEraser }),
    ...[agenda, kvTable, movedKeys, guestTokens, guestStorage].map((table) => excluded(table, NO_TEXT)),
  ],
  kv: [personaSeeded, nameAdopted],
  // The old account goes on running its jobs, and with their grants both would act.
  onImport: ({ db }) => revokeAllJobGrants(db),
  secrets: (actor) => [
    buildLinkCodePattern(actor.account),
    new RegExp(`${KEY_PREFIX}${actor.account}_[0-9a-f]+`, "g"),
    ...secretValues(actor)
      .map(({ value }) => value)
      .filter(({ length }) => length >= MIN_SECRET_MATCH_LENGTH),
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
