import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { endpoint } from "../../actor/http/endpoint.ts";
import { modelOf } from "../../actor/models/models.ts";
import { faultsOf } from "../../platform/settings.ts";
import { MODEL_DEFAULTS, modelSettings } from "../../actor/config/model-settings.ts";
import { answererOf } from "../../actor/config/teams.ts";
import { requireMemory } from "../../cortex/access.ts";
import { requireWhole } from "../../cortex/journal/projection.ts";
import { OWNER, PRIVATE } from "../../cortex/scope.ts";
import { selectProfile } from "../../cortex/recall/standing-profile.ts";
import { ShownMemory, showMemory } from "./shown.ts";

export const profileEndpoint = endpoint({
  method: "get",
  path: "/api/memories/profile",
  summary: "Read the standing profile: the memories that every private prompt holds",
scope: "memory:read",
  response: z.object({
    memories: z.array(ShownMemory),
    whole: z.boolean().describe("False if less important memories were left out, and are found by recall"),
  }),
  run(actor) {
    const { db } = actor;
    requireWhole(db);
    const { entries, whole } = selectProfile(db, PRIVATE, Date.now(), usualWindow(actor));
    return {
      memories: entries.map(({ id }) => showMemory(db, OWNER, requireMemory(db, OWNER, id), "medium")),
      whole,
    };
  },
});

/** That of the default agent's model. Memory can be read even where no model is set up. */
function usualWindow(actor: Actor): number {
  if (faultsOf(modelSettings, actor.env).length > 0) return MODEL_DEFAULTS.windowTokens;
  return modelOf(actor, { name: answererOf(actor, undefined, null).model, cause: "chat" }).windowTokens;
}
