import { API_CHANNEL, type Plugin } from "../../actor/index.ts";

/** It has no transport, since clients read the transcript through the routes in src/actor/builtins/api. */
export const webChannel: Plugin = {
  name: "api-channel",
  channels: [
    {
      name: API_CHANNEL,
      description:
        "This chat is in the web app, or a client of its API. Markdown renders, with tables and code, but no images or HTML.",
      approves: true,
      // Only the owner's token reads these conversations.
      audience: async () => ({ private: true }),
    },
  ],
};
