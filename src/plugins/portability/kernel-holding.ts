// What becomes of the kernel's own tables.

import { sql } from "drizzle-orm";
import type { Actor } from "../../actor/actor.ts";
import { agenda } from "../../actor/agenda-table.ts";
import { changes } from "../../actor/changes/tables.ts";
import { DISTINCTIVE_SECRET } from "../../actor/config-faults.ts";
import { API_CHANNEL, apiAddress, type Conversation } from "../../actor/conversations.ts";
import { KEY_PREFIX } from "../../actor/credentials/keys.ts";
import { apiKeys } from "../../actor/credentials/tables.ts";
import { revokeJobGrants } from "../../actor/grants.ts";
import { guestStorage, guestTokens } from "../../actor/guests/tables.ts";
import { carried, derived, type Holding, shown, withheld } from "../../actor/holding.ts";
import { idempotencyKeys } from "../../actor/idempotency/tables.ts";
import { TimeZone } from "../../actor/profile.ts";
import type { Run } from "../../actor/runs.ts";
import { secretValues } from "../../actor/secrets.ts";
import * as own from "../../actor/tables.ts";
import { jobRuns, jobStates } from "../../actor/unattended/tables.ts";
import { pathOf, shelfOf } from "../../actor/workspace/paths.ts";
import { seeded } from "../../actor/workspace/persona.ts";
import { fileChunks, files } from "../../actor/workspace/tables.ts";
import { hash } from "../../cortex/hash.ts";
import { signBlocks, vectors } from "../../cortex/search/tables.ts";
import * as cortex from "../../cortex/tables.ts";

const CONVERSATION = own.conversations.key;
const MESSAGE = cortex.messages.seq;

export const kernelHolding: Holding = {
  tables: [
    carried(cortex.journal),
    carried(cortex.payloads, { verbatim: true }),
    carried(cortex.messages, { references: [{ from: cortex.messages.conversation, to: CONVERSATION }] }),
    carried(cortex.usage),
    carried(cortex.snapshots),
    carried(own.conversations, {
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
    carried(own.runs, {
      adapt: requireQuestion,
      references: [
        // One that ended without starting outlasts a discarded conversation.
        { from: own.runs.conversation, to: CONVERSATION, where: sql`ending IS NULL OR question IS NOT NULL` },
        { from: own.runs.question, to: MESSAGE },
        { from: sql`question + gathered - 1`, to: MESSAGE },
        { from: own.runs.reply, to: MESSAGE },
      ],
    }),
    carried(own.steps),
    carried(own.summaries),
    carried(own.config, { without: ["origin"] }),
    carried(own.grants),
    carried(own.shares),
    carried(own.profile, {
      overwrites: true,
      adapt: (row) => ({ ...row, id: 1, timezone: TimeZone.nullable().parse(row.timezone) }),
    }),
    carried(files, { adapt: (file) => ({ ...file, path: pathOf(file.path), shelf: shelfOf(file.path) }) }),
    carried(jobStates),
    carried(jobRuns, {
      references: [
        { from: jobRuns.conversation, to: CONVERSATION },
        { from: jobRuns.reply, to: MESSAGE },
      ],
    }),

    shown(own.spending),
    shown(own.secrets, ["sealed"]),
    shown(apiKeys, ["hash", "hint"]),

    ...[cortex.heads, cortex.frameWords, cortex.edges, cortex.tree, fileChunks, vectors, signBlocks].map(
      derived,
    ),
    ...[agenda, cortex.marks, own.outbox, own.shown, own.approvals, changes].map(withheld),
    ...[idempotencyKeys, guestTokens, guestStorage].map(withheld),
  ],
  marks: [seeded],
  // The old account goes on running its jobs, and with their grants both would act.
  resume: ({ db }) => revokeJobGrants(db),
  secrets: (actor) => [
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
function ontoTheWeb(conversation: Conversation, { channels }: Actor): Conversation {
  const { channel, name } = conversation;
  const known = channels.find((each) => each.name === channel);
  if (channel === API_CHANNEL || (known && !known.transport)) return conversation;
  return { ...conversation, ...apiAddress(`${channel}-${hash("imported", name).slice(0, 12)}`) };
}
