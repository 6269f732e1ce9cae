import { z } from "zod";
import { requireMemory } from "../../../cortex/access.ts";
import { requireNotRebuilding } from "../../../cortex/journal/projection.ts";
import { selectProfile } from "../../../cortex/recall/standing-profile.ts";
import { OWNER_VIEW, PRIVATE_VIEW } from "../../../cortex/scope.ts";
import { findSettingProblems } from "../../../platform/settings.ts";
import { MODEL_DEFAULTS, modelSettings } from "../../config/model-settings.ts";
import { resolveAnswerer } from "../../config/teams.ts";
import { endpoint } from "../../http/endpoint.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { resolveModel } from "../../models/models.ts";
import { ShownMemory, showMemory } from "./response-schemas.ts";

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
    requireNotRebuilding(db);
    const { entries, whole } = selectProfile(db, PRIVATE_VIEW, Date.now(), usualWindow(actor));
    return {
      memories: entries.map(({ id }) =>
        showMemory(db, OWNER_VIEW, requireMemory(db, OWNER_VIEW, id), "medium"),
      ),
      whole,
    };
  },
});

/** The window of the default agent's model. It has a default, since memory can be read even where no model is set up. */
function usualWindow(actor: Actor): number {
  if (findSettingProblems(modelSettings, actor.env).length > 0) return MODEL_DEFAULTS.windowTokens;
  return resolveModel(actor, { name: resolveAnswerer(actor, undefined, null).model, cause: "chat" })
    .windowTokens;
}
