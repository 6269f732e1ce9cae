import {
  type Actor,
  type ActorTool,
  type Channel,
  type Eraser,
  excluded,
  exportOnly,
  type Feature,
  type Plugin,
  RawResponse,
} from "../../actor/index.ts";
import { validSettings } from "../../platform/index.ts";
import { listLinkedRooms, toAddress } from "./address.ts";
import { type ChannelDefinition, openClient } from "./definition.ts";
import { listGroups, listHostedGroups, requireRoomChat, updateGroup } from "./groups.ts";
import { adoptRpc, ingestRpc } from "./ingest.ts";
import { createLinker, planWithdrawal, withdrawRpc } from "./linker.ts";
import { drainJob, listPending, takePending } from "./pending.ts";
import { hintRpc, linkRpc, pointGroupRpc } from "./pointer.ts";
import { serveWebhook } from "./route.ts";
import { createSendTool, findSendAddress } from "./send-tool.ts";
import { createTransport } from "./transport.ts";

/** The send tool is offered only to turns that have a chat to send to. It is returned for the page of tools. */
export function defineChannel<Values>(channel: ChannelDefinition<Values>): Plugin & { sendTool: ActorTool } {
  const { name, settings, tables, webhook, routes = [] } = channel;
  const sendTool = createSendTool(channel);
  const withdraw = withdrawRpc(channel);
  const erase = createEraser(channel);
  const check = async (env: object): Promise<string | undefined> =>
    settings(env) ? (await openClient(channel, env)).checkHealth?.() : undefined;
  return {
    name,
    sendTool,
    channels: [createChannel(channel)],
    rpcs: [
      ...[ingestRpc, adoptRpc, hintRpc, linkRpc, pointGroupRpc].map((create) => create(channel)),
      withdraw,
    ],
    jobs: [
      drainJob(channel),
      { name: withdraw.name, run: (actor, ids) => withdraw.run(actor, JSON.parse(ids)) },
    ],
    data: {
      tables: [exportOnly(tables.groups, { erase }), excluded(tables.pending, { erase })],
      linker: createLinker(channel),
      onDelete: (actor) => planWithdrawal(channel, actor),
    },
    health: { settings: [settings], probes: [{ name, check }] },
    on: {
      features: async (actor) => [await fetchFeature(channel, actor)],
      prepareTurn: (context) => findSendAddress(channel, context) && { tools: [sendTool] },
    },
    http: {
      routes: [
        { response: RawResponse, ...webhook, access: "anyone", run: (call) => serveWebhook(channel, call) },
        ...routes,
      ],
    },
  };
}

function createChannel(channel: ChannelDefinition): Channel {
  const { name, label, description, ids, settings, howToLink } = channel;
  return {
    name,
    description,
    ids,
    // Nobody can join a private chat, and a group counts as shared whoever is in it. So the service is not asked.
    audience: async (actor, { room }) => ({
      private: !channel.isGroup(requireRoomChat(channel, actor, room)),
    }),
    transport: createTransport(channel),
    download: async ({ env }, _conversation, file, maxBytes) =>
      (await openClient(channel, env)).download(String(file), maxBytes),
    rooms: async (actor) =>
      listHostedGroups(channel, actor).map(({ room, title }) => ({ id: room, names: title ? [title] : [] })),
    privateChats: {
      label,
      list: (actor) =>
        validSettings(settings, actor.env)
          ? listLinkedRooms(channel, actor).map((room) => toAddress(channel, room))
          : [],
      howToLink: (env) => (validSettings(settings, env) ? howToLink : undefined),
    },
    batches: true,
    approves: true,
  };
}

async function fetchFeature(channel: ChannelDefinition, actor: Actor): Promise<Feature> {
  const settings = validSettings(channel.settings, actor.env);
  const feature = { name: channel.label, guides: [channel.name, "linking"] };
  if (!settings) return { ...feature, on: false, note: "There is no bot to link to." };
  const address = await channel.fetchAddress?.(actor, settings);
  return { ...feature, on: true, address, note: channel.howToLink };
}

const createEraser = (channel: ChannelDefinition): Eraser => ({
  *find(actor, { touches }) {
    for (const { chat, title } of listGroups(channel, actor)) {
      if (touches(title)) yield { erase: () => updateGroup(channel, actor, chat, { title: "" }) };
    }
    for (const { key, message } of listPending(channel, actor)) {
      const { id, text, quoted, file, speaker } = message;
      if ([text, quoted?.text, quoted?.from, file?.name, speaker].some((words) => words && touches(words)))
        yield { item: { kind: "message", id, text }, erase: () => takePending(channel, actor, key) };
    }
  },
});
