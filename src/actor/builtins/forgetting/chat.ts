// Forgetting from a chat: Dormouse shows what would go in its own words, and erases once the user has answered.

import type { EraseTarget } from "../../../cortex/erase/erase-set.ts";
import { type Choice, messagesFrom, readMessage } from "../../../cortex/messages/messages.ts";
import { UserError } from "../../../platform/errors.ts";
import { hash } from "../../../platform/hash.ts";
import { bulletList, inlineCode, joinParagraphs } from "../../../platform/markdown.ts";
import { eraseFromTurn, searchAccount } from "../../erasure/erase.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { ErasedItem } from "../../interfaces/eraser.ts";
import { requireRun, type StartedRun } from "../../runs/runs.ts";
import { identify, type Preview, previewForgetting, tally, unsearchedFiles, withInside } from "./preview.ts";

/** The user's answer to a preview. */
export interface Confirmation {
  /** The position of the message that asked. A button holds that, and so no copy of the phrase. */
  question: number;
  /** Of what was shown. If anything has changed since, the user is asked again. */
  digest: string;
  within: boolean;
  /** The user asks for the list from this position on, and has agreed to nothing. */
  from?: number | undefined;
}

interface Request {
  targets: readonly EraseTarget[];
  confirmation?: Confirmation | undefined;
  /** The user has seen the id themselves, so a memory that takes nothing along goes at once. */
  isSeen?: boolean;
  /** The turn whose approval showed it to them. Its words go without saying. */
  approvedIn?: string | undefined;
  /** Added to the report of an erasure. */
  remark?: string;
}

type Response =
  { outcome: "erased" | "nothing"; text: string } | { outcome: "asks"; text: string; choices: Choice[] };

/** Things in one message. A longer list goes on in the next, when the user asks. */
const PAGE_SIZE = 100;
const MAX_UNSEARCHED = 10;

/** If it erases, the turn has ended. */
export async function forgetInChat(actor: Actor, run: StartedRun, request: Request): Promise<Response> {
  const { db } = actor;
  const { targets, confirmation, isSeen, approvedIn, remark = "" } = request;
  const shortlist = await searchAccount(actor, targets);
  if (requireRun(db, run.id).ending) throw new UserError("conflict", "Stopped before anything was erased.");

  const question = confirmation?.question ?? run.question;
  const asking = readMessage(db, question);
  const exchange = [...messagesFrom(db, asking.conversation, "after", question - 1)];
  const own = new Set([asking.run, run.id]);
  // A second preview of the same request quotes what the first did.
  for (const { run: id, choices } of exchange)
    if (choices?.some(({ command }) => parseConfirmation(command)?.question === question)) own.add(id);
  const preview = previewForgetting(actor, targets, shortlist, (item) => !item.run || !own.has(item.run));
  const { items, inside } = preview;
  const unsearched = aboutUnsearched(unsearchedFiles(actor, targets));
  const erase = (report: string, within = false): Response => {
    const alsoMessages = exchange.filter((each) => own.has(each.run)).map(({ seq }) => seq);
    const text = joinParagraphs(report + remark, unsearched);
    eraseFromTurn(actor, targets, run, text, { shortlist, within, alsoMessages });
    return { outcome: "erased", text };
  };

  if (items.length + inside.length === 0) {
    // The command holds the words itself.
    if (isSeen || confirmation) return erase("Nothing else held that.");
    return { outcome: "nothing", text: joinParagraphs("Nothing holds that.", unsearched) };
  }
  const chosen = confirmation?.within ? withInside(preview) : items;
  const ids = targets.flatMap((target) => ("id" in target ? target.id : []));
  const isJustNamed =
    ids.length > 0 && items.every((item) => ids.includes(item.id) || (approvedIn && item.run === approvedIn));
  const isAgreed = confirmation?.from === undefined && confirmation?.digest === hashPreview(chosen);
  if (chosen.length > 0 && (isAgreed || (isSeen && isJustNamed)))
    return erase(`Forgotten: ${tally(chosen)}, and your message asking for it.`, confirmation?.within);

  const button = (label: string, goes: ErasedItem[], flag = ""): Choice => ({
    label,
    command: `/forget --confirm ${question} ${hashPreview(goes)}${flag}`,
  });
  const all = withInside(preview);
  const from = (confirmation?.digest === hashPreview(all) && confirmation.from) || 0;
  const to = from + PAGE_SIZE;
  const unseen = items.length + inside.length - to;
  return {
    outcome: "asks",
    text: joinParagraphs(
      confirmation && from === 0 ? "Nothing was erased, because this is no longer what I showed you." : "",
      ...describe(preview, from, to),
      unseen > 0 ? `The list goes on with ${unseen} more. The Memory page shows all of it at once.` : "",
      from === 0 ? unsearched : "",
    ),
    // Nothing is offered for erasing before it has been listed.
    choices: [
      ...(items.length > 0 && items.length <= to ? [button("Erase them", items)] : []),
      ...(inside.length > 0 && unseen <= 0 ? [button("Erase inside other words too", all, " --within")] : []),
      ...(unseen > 0 ? [button("Show more", all, ` --from ${to}`)] : []),
    ],
  };
}

export function parseConfirmation(command: string): Confirmation | undefined {
  const [, question, digest = "", within, from] =
    /^\/forget --confirm (\d{1,15})(?: ([0-9a-f]{8}))?(?:( --within)| --from (\d{1,9}))?$/.exec(command) ??
    [];
  if (!question) return undefined;
  return {
    question: Number(question),
    digest,
    within: Boolean(within),
    from: from ? Number(from) : undefined,
  };
}

function hashPreview(items: readonly ErasedItem[]): string {
  return hash("preview", items.map(identify).sort().join()).slice(0, 8);
}

/** One page of the list, in which the matches inside other words follow the rest. */
function describe({ items, inside }: Preview, from: number, to: number): string[] {
  const whole = items.slice(from, to);
  const apart = inside.slice(Math.max(0, from - items.length), Math.max(0, to - items.length));
  return [
    ...(items.length === 0 ? ["Nothing holds that as whole words."] : []),
    ...(whole.length > 0
      ? [`This would erase ${tally(items)} for good${from > 0 ? " (continued)" : ""}:`, list(whole)]
      : []),
    ...(apart.length > 0
      ? [`It is inside other words in ${tally(inside)}. These stay unless you include them:`, list(apart)]
      : []),
  ];
}

/** A memory has its id, so that forgetting it later finds this copy. */
function list(items: readonly ErasedItem[]): string {
  return bulletList(
    items.map(({ kind, id, text }) => `${kind}${kind === "memory" ? ` ${id}` : ""}: ${inlineCode(text)}`),
  );
}

function aboutUnsearched(paths: readonly string[]): string {
  if (paths.length === 0) return "";
  const more = paths.length > MAX_UNSEARCHED ? ` and ${paths.length - MAX_UNSEARCHED} more` : "";
  return `I could not look into these files: ${paths.slice(0, MAX_UNSEARCHED).map(inlineCode).join(", ")}${more}.`;
}
