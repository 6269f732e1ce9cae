import { kv } from "../../../platform/db/kv.ts";
import { UserError } from "../../../platform/errors.ts";
import { bulletList, inlineCode } from "../../../platform/markdown.ts";
import { refuseIfSuspended } from "../../account/status.ts";
import type { Link } from "../../account/tables.ts";
import { reasonToDenyCommand } from "../../commands/command.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { Command, CommandAnswer, CommandContext } from "../../interfaces/command.ts";
import type { Linker } from "../../interfaces/merger.ts";
import { type ActorBinding, callActor } from "../../interfaces/rpc.ts";
import {
  checkLinkCode,
  issueLinkCode,
  LINK_CODE_MINUTES,
  type LinkCode,
  parseLinkCode,
  redeemLinkCode,
  voidLinkCode,
} from "../../linking/codes.ts";
import { listLinks, removeLink } from "../../linking/links.ts";
import { deepLinksFor } from "./deep-links.ts";

const CONFIRM = "confirm";

/** The code that the owner has been warned about. */
const offered = kv<LinkCode>("link-offered");

export const linkCommand: Command = {
  name: "link",
  usage: "[code]",
  summary: "Use one account on the web and in a chat app",
  // A code has to be made void whoever shows it to others.
  access: "anyone",
  // A link would outlive the API key that made it.
  scope: "token",
  run(context, words) {
    const { actor, conversation } = context;
    const code = parseLinkCode(actor.env, words);
    const denied = reasonToDenyCommand({ name: "link", access: "private" }, context);
    if (denied && code) return makeVoid(actor, code);
    if (denied) throw new UserError("forbidden", denied);

    const linker = actor.linkers.find(({ channel }) => channel === conversation.channel);
    if (!linker || listLinks(actor.db).length > 0) return words ? refuseCode(linker) : offerCode(actor);
    if (code) return warn(actor, code);
    if (words.toLowerCase() === CONFIRM) return redeem(context, linker);
    const advice = "Send /link in the web chat, and send me the whole line that it gives you.";
    if (words) throw new UserError("invalid", `That is not a link code. ${advice}`);
    return advice;
  },
};

export const unlinkCommand: Command = {
  name: "unlink",
  usage: "[user]",
  summary: "Take a chat app's user off this account",
  access: "private",
  run({ actor, conversation }, words) {
    const links = listLinks(actor.db);
    if (links.length === 0) return "Nothing is linked to this account.";
    const link = links.find(({ subject }) => subject === words.replaceAll("`", "").trim());
    if (link) {
      removeLink(actor, link.account);
      return {
        text: "That user is no longer linked. All that I know stays with the web account.",
        // Whoever unlinks themselves has just become a stranger here.
        open: link.channel === conversation.channel,
      };
    }
    return {
      text: `Name the one to unlink. All that I know stays with the web account.\n\n${listed(links)}`,
      choices: links.map(({ subject }) => ({ label: `Unlink ${subject}`, command: `/unlink ${subject}` })),
    };
  },
};

async function offerCode(actor: Actor): Promise<CommandAnswer> {
  const { code } = issueLinkCode(actor);
  const deepLinks = await deepLinksFor(actor, code);
  const links = listLinks(actor.db);
  return [
    `Send this to me in private in your chat app, within ${LINK_CODE_MINUTES} minutes:`,
    inlineCode(`!link ${code}`),
    ...deepLinks.map(({ url }) => `Or open <${url}>`),
    "Show it to no one else: whoever uses it first becomes the owner of this account too.",
    ...(links.length > 0 ? [`Linked so far:\n\n${listed(links)}`] : []),
  ].join("\n\n");
}

function refuseCode(linker: Linker | undefined): never {
  throw new UserError(
    "conflict",
    linker
      ? "You are linked to a web account already. /unlink first to link to another."
      : "A code is made here, with /link alone, and used in the chat app.",
  );
}

async function makeVoid({ env }: Actor, code: LinkCode): Promise<CommandAnswer> {
  await callActor(env as ActorBinding, code.home, voidLinkCode, code);
  return "Others can read this conversation, so that code no longer works. Make a new one, and send it in private.";
}

/** A code from someone else would hand them the account, so using one takes a second message. */
async function warn({ env, db }: Actor, code: LinkCode): Promise<CommandAnswer> {
  await callActor(env as ActorBinding, code.home, checkLinkCode, code);
  offered.write(db, code);
  return {
    text: `This moves your memories, conversations, files with their earlier versions, schedules with their runs, plans, tasks, sessions and settings into the web account that made the code, for good. Where both accounts have run a heartbeat, Automatrix or a webhook of one name, only the web account's list of runs is kept. What you allowed here is not allowed there, so I will ask again: tool steps, Undo, pending approvals and standing grants here are erased. **Go on only if you made the code yourself.** If you did, send ${inlineCode(`!link ${CONFIRM}`)}.`,
    choices: [{ label: "Link", command: `/link ${CONFIRM}` }],
  };
}

async function redeem({ actor, conversation }: CommandContext, linker: Linker): Promise<CommandAnswer> {
  refuseIfSuspended(actor.db);
  const code = offered.read(actor.db);
  if (!code) throw new UserError("invalid", "There is nothing to confirm. Send /link with a code first.");
  const { channel, name, room } = conversation;
  const subject = linker.subject(actor, conversation);
  const askedIn = { channel, name, room };
  await callActor(actor.env as ActorBinding, code.home, redeemLinkCode, { code, channel, subject, askedIn });
  return "Linking. I will tell you here when it is done.";
}

function listed(links: readonly Link[]): string {
  return bulletList(links.map(({ subject, channel }) => `${inlineCode(subject)} (${channel})`));
}
