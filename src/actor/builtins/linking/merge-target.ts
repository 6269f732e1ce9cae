// Linking, in the target account. The link's row records the progress, so the merge resumes after a crash.
import { and, eq } from "drizzle-orm";
import { inlineCode } from "../../../platform/markdown.ts";
import { type Job, RetryLater } from "../../../platform/scheduler/agenda.ts";
import type { AccountId } from "../../account/identity.ts";
import type { Link, MergeProgress } from "../../account/tables.ts";
import { roomScope } from "../../audience/audience.ts";
import { apiAddress, openConversation } from "../../conversations/conversations.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { MergeContext, Merger } from "../../interfaces/merger.ts";
import { type ActorBinding, callActor, type Rpc } from "../../interfaces/rpc.ts";
import { dropLink, findLink, LINK_JOB, updateLink } from "../../linking/links.ts";
import { remapAddress } from "../../linking/mergers/conversations.ts";
import { settingsNotes } from "../../linking/mergers/settings.ts";
import { movedKeys } from "../../linking/tables.ts";
import { post } from "../../outbox/outbox.ts";
import { emptySource, exportItems, freezeSource, releaseSource } from "./merge-source.ts";

export const linkJob: Job<Actor> = {
  name: LINK_JOB,
  async run(actor, account) {
    const link = findLink(actor.db, account as AccountId);
    if (link && !link.moved) await mergeAccount(actor, link);
    if (link?.removed) await release(actor, link);
  },
};

async function mergeAccount(actor: Actor, link: Link): Promise<void> {
  const { db, linkers } = actor;
  const mergers = linkers.find(({ channel }) => channel === link.channel)?.hasNoAccounts ? [] : actor.mergers;
  const other = await callSource(actor, link, freezeSource, {});
  if (other === "busy") throw new RetryLater(0);
  if (other === "taken") return dropLink(db, link.account);

  const reached = mergers.findIndex(({ name }) => name === link.progress?.mover);
  for (const [position, merger] of mergers.entries()) {
    if (position >= reached)
      await runMerger(actor, link, merger, position === reached ? link.progress?.after : undefined);
  }
  await callSource(actor, link, emptySource, {});
  db.transaction(() => {
    db.delete(movedKeys).where(eq(movedKeys.account, link.account)).run();
    updateLink(db, link.account, { moved: true, progress: null });
    if (!findLink(db, link.account)?.removed) announce(actor, link);
    actor.emit("maintenance");
  });
}

async function runMerger(
  actor: Actor,
  link: Link,
  merger: Merger,
  from: MergeProgress["after"],
): Promise<void> {
  const { db } = actor;
  const move = buildMergeContext(actor, link);
  for (let after = from; ; ) {
    const items = await callSource(actor, link, exportItems, { mover: merger.name, after });
    after = items.at(-1)?.key;
    if (after === undefined) return;
    for (const item of items) await merger.prepare?.(actor, item, move);
    db.transaction(() => {
      for (const item of items) merger.import?.(actor, item, move);
      updateLink(db, link.account, { progress: { mover: merger.name, after } });
    });
  }
}

async function release(actor: Actor, link: Link): Promise<void> {
  await callSource(actor, link, releaseSource, {});
  actor.db.transaction(() => {
    actor.linkers.find(({ channel }) => channel === link.channel)?.release(actor, link);
    dropLink(actor.db, link.account);
  });
}

/** On the web too, so that an owner whose code was stolen hears of it. */
function announce(actor: Actor, link: Link): void {
  const { subject, askedIn, code } = link;
  const linked = `${inlineCode(subject)} is now linked, so I am the same assistant there and on the web. /unlink undoes that.`;
  const text = [linked, ...settingsNotes(actor, link)].join("\n\n");
  for (const address of [apiAddress(), ...(askedIn ? [remapAddress(actor, askedIn)] : [])]) {
    const { key: conversation, channel } = openConversation(actor.db, address, "Linked");
    const id = `linked.${channel}.${code.slice(0, 16)}`;
    post(actor, { id, role: "notice", text, conversation, scope: roomScope(address), run: null });
  }
}

function buildMergeContext({ db }: Actor, link: Link): MergeContext {
  const { account } = link;
  return {
    link,
    findNewKey(kind, was) {
      const moved = and(eq(movedKeys.account, account), eq(movedKeys.kind, kind), eq(movedKeys.was, was));
      return db.select().from(movedKeys).where(moved).get()?.now;
    },
    recordKey: (kind, was, now) => db.insert(movedKeys).values({ account, kind, was, now }).run(),
  };
}

function callSource<Input, Output>(
  { env, account: home }: Actor,
  { account }: Link,
  rpc: Rpc<Input & { home: AccountId }, Output>,
  input: NoInfer<Omit<Input, "home">>,
): Promise<Output> {
  return callActor(env as ActorBinding, account, rpc, { ...(input as Input), home });
}
