// Linking, and leaving the chats of a link or an account that has ended.
import { eq } from "drizzle-orm";
import type { Actor, DeferredCall, Linker, Rpc } from "../../actor/index.ts";
import { logError } from "../../platform/index.ts";
import { listLinkedRooms, unqualifyId } from "./address.ts";
import { ignoreUndeliverable } from "./client.ts";
import { type ChannelDefinition, openClient } from "./definition.ts";
import { findChatRoom, giveUpGroup, listHostedGroups } from "./groups.ts";

const GOODBYE = "This chat is no longer linked to an account.";

export const createLinker = (channel: ChannelDefinition): Linker => ({
  channel: channel.name,
  hasNoAccounts: true,
  subject: (_actor, { room }) => room,
  remapAddress: (_actor, address) => address,
  deepLink: async (env, code) =>
    channel.settings(env) ? (await openClient(channel, env)).fetchDeepLink?.(code) : undefined,
  release({ db, env, agenda }, { subject }) {
    const { groups } = channel.tables;
    const person = unqualifyId(channel, subject);
    const hosted = db.update(groups).set({ host: null }).where(eq(groups.host, person)).returning().all();
    const ref = JSON.stringify([person, ...hosted.map(({ chat }) => chat)]);
    const job = withdrawRpc(channel).name;
    if (channel.settings(env)) agenda.enqueue({ lane: job, job, ref });
  },
});

export function planWithdrawal(channel: ChannelDefinition, actor: Actor): DeferredCall | undefined {
  const input = [
    ...listLinkedRooms(channel, actor).map((room) => unqualifyId(channel, room)),
    ...listHostedGroups(channel, actor).map(({ chat }) => chat),
  ];
  return input.length > 0 && channel.settings(actor.env)
    ? { name: withdrawRpc(channel).name, input }
    : undefined;
}

/** It takes the ids of chats, and spares any that has been linked again meanwhile. A job has the same name. */
export const withdrawRpc = (channel: ChannelDefinition): Rpc<(string | number)[], void> => ({
  name: `${channel.name}.withdraw`,
  allowWhenInactive: true,
  async run(actor, chats) {
    const client = await openClient(channel, actor.env);
    const lost = chats.map(String).filter((chat) => !findChatRoom(channel, actor, chat));
    for (const id of lost.filter((chat) => channel.isGroup(chat))) {
      await client.leaveGroup?.({ id }).catch(ignoreUndeliverable);
      await giveUpGroup(channel, actor, id);
    }
    // Last, and tried once, so that nobody is told twice.
    for (const id of lost.filter((chat) => !channel.isGroup(chat)))
      await client
        .send({ id }, { id: crypto.randomUUID(), text: GOODBYE, buttons: [] })
        .catch((error: unknown) => logError(`${channel.name}.goodbye`, error));
  },
});
