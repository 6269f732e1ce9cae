// A channel for an imaginary service, which docs/contributing/add-a-channel.md walks through. It is not shipped.
import { defineChannel } from "../../../src/channels/kit/index.ts";
import { sampleSettings } from "./settings.ts";
import { groups, pending } from "./tables.ts";

export const sample = defineChannel({
  name: "sample",
  label: "Sample",
  description: "This chat is on Sample. Markdown renders, but no images or HTML.",
  howToLink: "Send /link in the web chat, and send the code that it gives to the bot on Sample.",
  settings: sampleSettings,
  tables: { groups, pending },
  ids: {
    user: { pattern: /^sample:U[\w.-]{1,64}$/, description: "a Sample user such as sample:U1a" },
    room: { pattern: /^sample:G[\w.-]{1,64}$/, description: "a Sample group such as sample:G1a" },
  },
  isGroup: (chat) => chat.startsWith("G"),
  webhook: {
    path: "/api/sample",
    methods: ["get", "post"],
    summary: "Answer Sample's handshake, or take an event",
  },
  idempotentSend: true,
  limits: { partLength: 2000 },
  connect: async (settings) => (await import("./client.ts")).createClient(settings),
});
