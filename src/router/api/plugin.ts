import { API_CHANNEL } from "../../actor/conversations/conversations.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { chat, chatAndFollow, events, retry, stop } from "./chat.ts";
import { conversations, messages, revision } from "./conversations.ts";
import { deletion } from "./deletion.ts";
import { emptiedForgetter } from "./emptied.ts";
import { keyEndpoints } from "./keys.ts";
import { models } from "./models.ts";
import { copyForgetter, news, onWrite } from "./news.ts";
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
data: { erasers: [copyForgetter, emptiedForgetter] },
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
sockets: [news] },
};
