// The side of the account that stays. Its row for the link says how far it has got, so it resumes after any crash.
import { and, eq } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { type Job, RetryLater } from "../../platform/scheduler/agenda.ts";
import { roomScope } from "../../actor/audience/audience.ts";
import { literal } from "../../platform/markdown.ts";
import { apiAddress, openConversation } from "../../actor/conversations/conversations.ts";
import type { AccountId } from "../../actor/account/identity.ts";
import { dropLink, findLink, LINK_JOB, reviseLink } from "../../actor/linking/links.ts";
import type { Link, Progress } from "../../actor/account/tables.ts";
import type { Move, Mover } from "../../actor/interfaces/merger.ts";
import { movedKeys } from "../../actor/linking/tables.ts";
import { type ActorBinding, askActor, type Operation } from "../../actor/interfaces/rpc.ts";
import { post } from "../../actor/outbox/outbox.ts";
import { empty, holdStill, letGo, pack } from "./leaving.ts";
import { rehome } from "../../actor/linking/mergers/conversations.ts";
import { settingsNotes } from "../../actor/linking/mergers/settings.ts";

export const linkJob: Job<Actor> = {
  name: LINK_JOB,
  async run(actor, account) {
    const link = findLink(actor.db, account as AccountId);
    if (link && !link.moved) await takeIn(actor, link);
    if (link?.removed) await release(actor, link);
  },
};

async function takeIn(actor: Actor, link: Link): Promise<void> {
  const { db, linkers } = actor;
  const movers = linkers.find(({ channel }) => channel === link.channel)?.bringsNothing ? [] : actor.movers;
  const other = await askOther(actor, link, holdStill, {});
  if (other === "busy") throw new RetryLater(0);
  if (other === "taken") return dropLink(db, link.account);

  const reached = movers.findIndex(({ name }) => name === link.progress?.mover);
  for (const [position, mover] of movers.entries()) {
    if (position >= reached)
      await carry(actor, link, mover, position === reached ? link.progress?.after : undefined);
  }
  await askOther(actor, link, empty, {});
  db.transaction(() => {
    db.delete(movedKeys).where(eq(movedKeys.account, link.account)).run();
    reviseLink(db, link.account, { moved: true, progress: null });
    if (!findLink(db, link.account)?.removed) announce(actor, link);
    actor.emit("maintenance");
  });
}

async function carry(actor: Actor, link: Link, mover: Mover, from: Progress["after"]): Promise<void> {
  const { db } = actor;
  const move = moveOf(actor, link);
  for (let after = from; ; ) {
    const items = await askOther(actor, link, pack, { mover: mover.name, after });
    after = items.at(-1)?.key;
    if (after === undefined) return;
    for (const item of items) await mover.arrange?.(actor, item, move);
    db.transaction(() => {
      for (const item of items) mover.unpack?.(actor, item, move);
      reviseLink(db, link.account, { progress: { mover: mover.name, after } });
    });
  }
}

async function release(actor: Actor, link: Link): Promise<void> {
  await askOther(actor, link, letGo, {});
  actor.db.transaction(() => {
    actor.linkers.find(({ channel }) => channel === link.channel)?.release(actor, link);
    dropLink(actor.db, link.account);
  });
}

/** On the web too, so that an owner whose code was stolen hears of it. */
function announce(actor: Actor, link: Link): void {
  const { subject, askedIn, code } = link;
  const linked = `${literal(subject)} is now linked, so I am the same assistant there and on the web. /unlink undoes that.`;
  const text = [linked, ...settingsNotes(actor, link)].join("\n\n");
  for (const address of [apiAddress(), ...(askedIn ? [rehome(actor, askedIn)] : [])]) {
    const { key: conversation, channel } = openConversation(actor.db, address, "Linked");
    const id = `linked.${channel}.${code.slice(0, 16)}`;
    post(actor, { id, role: "notice", text, conversation, scope: roomScope(address), run: null });
  }
}

function moveOf({ db }: Actor, link: Link): Move {
  const { account } = link;
  return {
    link,
    keyOf: (kind, was) =>
      db
        .select()
        .from(movedKeys)
        .where(and(eq(movedKeys.account, account), eq(movedKeys.kind, kind), eq(movedKeys.was, was)))
        .get()?.now,
    note: (kind, was, now) => db.insert(movedKeys).values({ account, kind, was, now }).run(),
  };
}

function askOther<Input, Output>(
  { env, account: home }: Actor,
  { account }: Link,
  operation: Operation<Input & { home: AccountId }, Output>,
  input: NoInfer<Omit<Input, "home">>,
): Promise<Output> {
  return askActor(env as ActorBinding, account, operation, { ...(input as Input), home });
}
