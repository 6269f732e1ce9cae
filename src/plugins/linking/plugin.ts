import { z } from "zod";
import { literal } from "../../actor/command.ts";
import { endpoint, Timestamp, timestamp } from "../../actor/endpoint.ts";
import { shown, withheld } from "../../actor/holding.ts";
import {
  cancelCode,
  checkCode,
  codesOf,
  issueCode,
  redeemCode,
  voidCode,
} from "../../actor/linking/codes.ts";
import { listLinks, removeLink } from "../../actor/linking/links.ts";
import { homeOf } from "../../actor/linking/pointer.ts";
import { links, movedKeys } from "../../actor/linking/tables.ts";
import type { Plugin } from "../../actor/plugin.ts";
import { historyMover } from "../../actor/unattended/moving.ts";
import { Refusal } from "../../cortex/refusal.ts";
import { linkCommand, unlinkCommand } from "./commands.ts";
import { deepLinksFor } from "./deep-links.ts";
import { empty, holdStill, letGo, pack } from "./leaving.ts";
import { conversationMover, messageMover, shownMover } from "./movers/conversations.ts";
import { fileMover, versionMover } from "./movers/files.ts";
import { edgeMover, memoryMover } from "./movers/memories.ts";
import { settingsMover } from "./movers/settings.ts";
import { shareMover } from "./movers/shares.ts";
import { linkJob } from "./taking-in.ts";

const ById = z.object({ id: z.string() });
const ShownLink = ById.extend({
  channel: z.string(),
  subject: z.string().describe("The user, as the channel names them"),
  status: z.enum(["moving", "linked"]).describe("Whether what they had is still on its way"),
  at: Timestamp,
});

const endpoints = [
  endpoint({
    method: "post",
    path: "/api/links/code",
    summary:
      "Make a single-use code that links a chat app's user to this account, in place of any earlier code",
    status: 201,
    response: z.object({
      code: z.string(),
      expiresAt: Timestamp,
      deepLinks: z
        .array(z.object({ channel: z.string(), url: z.string() }))
        .describe("Each opens a chat app, and uses the code there"),
    }),
    async run(actor) {
      const { code, expiresAt } = issueCode(actor);
      return { code, expiresAt: timestamp(expiresAt), deepLinks: await deepLinksFor(actor, code) };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/links",
    summary: "List the users who are linked to this account",
    response: z.object({ links: z.array(ShownLink) }),
    run: ({ db }) => ({
      links: listLinks(db).map(({ account, channel, subject, moved, at }) => ({
        id: account,
        channel,
        subject,
        status: moved ? ("linked" as const) : ("moving" as const),
        at: timestamp(at),
      })),
    }),
  }),
  endpoint({
    method: "delete",
    path: "/api/links/{id}",
    summary: "Unlink a user. All that the account holds stays in it",
    params: ById,
    response: ById,
    run(actor, { params: { id } }) {
      const link = listLinks(actor.db).find(({ account }) => account === id);
      if (!link) throw new Refusal("not_found", `There is no link "${id}".`);
      removeLink(actor, link.account);
      return { id };
    },
  }),
];

export const linking: Plugin = {
  holding: {
    tables: [shown(links, ["code", "askedIn", "progress"]), withheld(movedKeys)],
    secrets: ({ account }) => [codesOf(account)],
  },
  commands: [linkCommand, unlinkCommand],
  endpoints,
  jobs: [linkJob],
  revokeAccess(actor) {
    cancelCode(actor.db);
    return listLinks(actor.db).map(({ account, subject }) => {
      removeLink(actor, account);
      return `${literal(subject)} was unlinked. If that is you, /link links you again.`;
    });
  },
  onRestore: ({ db }) => cancelCode(db),
  operations: [homeOf, checkCode, voidCode, redeemCode, holdStill, pack, empty, letGo],
  // Each may refer to what those before it have brought.
  movers: [
    settingsMover,
    versionMover,
    fileMover,
    conversationMover,
    messageMover,
    shownMover,
    memoryMover,
    edgeMover,
    shareMover,
    // A trigger with only one job, such as the heartbeat, names that after its cause.
    historyMover("trigger-runs", ({ triggers }) => triggers.map(({ cause }) => cause)),
  ],
};
