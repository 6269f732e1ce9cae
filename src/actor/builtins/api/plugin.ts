import { API_CHANNEL } from "../../conversations/conversations.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { chat, chatAndFollow, events, retry, stop } from "./chat.ts";
import { conversations, messages, revision } from "./conversations.ts";
import { deletion } from "./deletion.ts";
import { emptiedEraser } from "./emptied.ts";
import { keyEndpoints } from "./keys.ts";
import { models } from "./models.ts";
import { copyEraser, notificationSocket, onWrite } from "./notifications.ts";
import { search } from "./search.ts";

/** Chat over HTTP. Only the owner's token reads these conversations, so they are always private. */
export const api: Plugin = {
  name: "api",
  channels: [
    {
      name: API_CHANNEL,
      description:
        "This chat is in the web app, or a client of its API. Markdown renders, with tables and code, but no images or HTML.",
      approves: true,
      audience: async () => ({ private: true }),
    },
  ],
  data: { erasers: [copyEraser, emptiedEraser] },
  on: { write: onWrite },
  http: {
    endpoints: [
      chat,
      chatAndFollow,
      events,
      stop,
      retry,
      models,
      conversations,
      search,
      messages,
      revision,
      deletion,
      ...keyEndpoints,
    ],
    sockets: [notificationSocket],
  },
};
