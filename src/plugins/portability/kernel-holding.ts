// What becomes of the kernel's own tables.

import type { Actor } from "../../actor/actor.ts";
import { agenda } from "../../actor/agenda-table.ts";
import { changes } from "../../actor/changes/tables.ts";
import { DISTINCTIVE_SECRET } from "../../actor/config-faults.ts";
import { API_CHANNEL, apiAddress, type Conversation } from "../../actor/conversations.ts";
import { KEY_PREFIX } from "../../actor/credentials/keys.ts";
import { apiKeys } from "../../actor/credentials/tables.ts";
import { guestStorage, guestTokens } from "../../actor/guests/tables.ts";
import { carried, derived, type Holding, shown, withheld } from "../../actor/holding.ts";
import { idempotencyKeys } from "../../actor/idempotency/tables.ts";
import { TimeZone } from "../../actor/profile.ts";
import { secretValues } from "../../actor/secrets.ts";
import * as own from "../../actor/tables.ts";
import { jobRuns, jobStates } from "../../actor/unattended/tables.ts";
import { pathOf, shelfOf } from "../../actor/workspace/paths.ts";
import { seeded } from "../../actor/workspace/persona.ts";
import { fileChunks, files } from "../../actor/workspace/tables.ts";
import { hash } from "../../cortex/hash.ts";
import { signBlocks, vectors } from "../../cortex/search/tables.ts";
import * as cortex from "../../cortex/tables.ts";

export const kernelHolding: Holding = {
  tables: [
    carried(cortex.journal),
    carried(cortex.payloads, { verbatim: true }),
    carried(cortex.messages),
    carried(cortex.usage),
    carried(cortex.snapshots),
    carried(own.conversations, { adapt: ontoTheWeb }),
    carried(own.runs),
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
    carried(jobRuns),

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
  secrets: (actor) => [
    new RegExp(`${KEY_PREFIX}${actor.account}_[0-9a-f]+`, "g"),
    ...secretValues(actor)
      .map(({ value }) => value)
      .filter(({ length }) => length >= DISTINCTIVE_SECRET),
  ],
};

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
