import { z } from "zod";
import {
  type Actor,
  endpoint,
  MODEL_DEFAULTS,
  modelSettings,
  resolveAnswerer,
  resolveModel,
} from "../../actor/index.ts";
import {
  OWNER_VIEW,
  PRIVATE_VIEW,
  requireMemory,
  requireNotRebuilding,
  selectProfile,
} from "../../cortex/index.ts";
import { findSettingProblems } from "../../platform/index.ts";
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

/** That of the default agent's model. Memory can be read even where no model is set up. */
function usualWindow(actor: Actor): number {
  if (findSettingProblems(modelSettings, actor.env).length > 0) return MODEL_DEFAULTS.windowTokens;
  return resolveModel(actor, { name: resolveAnswerer(actor, undefined, null).model, cause: "chat" })
    .windowTokens;
}
