import type { Plugin } from "../../interfaces/plugin.ts";
import { chatEndpoints } from "./chat.ts";
import { conversations, messages, revision } from "./conversations.ts";
import { deletion } from "./deletion.ts";
import { emptiedEraser } from "./emptied.ts";
import { keyEndpoints } from "./keys.ts";
import { copyEraser, notificationSocket, onWrite } from "./notifications.ts";
import { search } from "./search.ts";

/** Chat over HTTP. */
export const api: Plugin = {
  name: "api",
  data: { erasers: [copyEraser, emptiedEraser] },
  on: { write: onWrite },
  http: {
    endpoints: [...chatEndpoints, conversations, search, messages, revision, deletion, ...keyEndpoints],
    sockets: [notificationSocket],
  },
};
