import { z } from "zod";
import { endpoint } from "../../http/endpoint.ts";
import { modelNames } from "../../models/models.ts";

export const models = endpoint({
  method: "get",
  path: "/api/models",
  summary: "List the models that a conversation can use: the user's own, then the operator's",
  scope: "chat",
  response: z.object({
    models: z.array(z.string()),
    voice: z.literal(true).optional().describe("There is a speech model too. /api/voice has the rest"),
  }),
  run: (actor) => ({
    models: modelNames(actor),
    voice: actor.emit("supportsVoice").includes(true) || undefined,
  }),
});
