import type { Plugin } from "../../interfaces/plugin.ts";
import { chat, chatAndFollow, events, retry, stop } from "./chat.ts";
import { conversations, messages, revision } from "./conversations.ts";
import { deletion } from "./deletion.ts";
import { emptiedEraser } from "./emptied.ts";
import { keyEndpoints } from "./keys.ts";
import { models } from "./models.ts";
import { copyEraser, notificationSocket, onWrite } from "./notifications.ts";
import { search } from "./search.ts";

/** Chat over HTTP. */
export const api: Plugin = {
  name: "api",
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
