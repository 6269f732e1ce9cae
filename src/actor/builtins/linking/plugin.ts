import { z } from "zod";
import { UserError } from "../../../platform/errors.ts";
import { inlineCode } from "../../../platform/markdown.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { cancelLinkCode, issueLinkCode } from "../../linking/codes.ts";
import { listLinks, removeLink } from "../../linking/links.ts";
import { linkCommand, unlinkCommand } from "./commands.ts";
import { deepLinksFor } from "./deep-links.ts";
import { emptySource, exportItems, freezeSource, releaseSource } from "./merge-source.ts";
import { linkJob } from "./merge-target.ts";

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
    scope: "token",
    status: 201,
    response: z.object({
      code: z.string(),
      expiresAt: Timestamp,
      deepLinks: z
        .array(z.object({ channel: z.string(), url: z.string() }))
        .describe("Each opens a chat app, and uses the code there"),
    }),
    async run(actor) {
      const { code, expiresAt } = issueLinkCode(actor);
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
    scope: "token",
    params: ById,
    response: ById,
    run(actor, { params: { id } }) {
      const link = listLinks(actor.db).find(({ account }) => account === id);
      if (!link) throw new UserError("not_found", `There is no link "${id}".`);
      removeLink(actor, link.account);
      return { id };
    },
  }),
];

export const linking: Plugin = {
  name: "linking",
  commands: [linkCommand, unlinkCommand],
  jobs: [linkJob],
  rpcs: [freezeSource, exportItems, emptySource, releaseSource],
  on: {
    revokeAccess(actor) {
      cancelLinkCode(actor.db);
      return listLinks(actor.db).map(({ account, subject }) => {
        removeLink(actor, account);
        return `${inlineCode(subject)} was unlinked. If that is you, /link links you again.`;
      });
    },
    restored: ({ db }) => cancelLinkCode(db),
  },
  http: { endpoints },
};
