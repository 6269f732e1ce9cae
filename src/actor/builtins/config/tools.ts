import { z } from "zod";
import { applyConfig, configVersion, currentConfig, planConfig } from "../../config/config.ts";
import { applyMergePatch } from "../../config/diff.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { type ActorTool, tool } from "../../interfaces/tool.ts";
import { showChanges, toYaml } from "./text.ts";

/** More than this, and the owner would approve it unread. */
const MAX_PROPOSAL_LENGTH = 12_000;

const Proposal = z.object({
  patch: z.looseObject({}).describe("A JSON merge patch: maps merge, null removes a key"),
});

export const configRead = tool({
  name: "config_read",
  description:
    "Read the user's configuration: agents, models, servers, triggers. A section comes with its schema.",
  onDemand: "agents, models, servers, triggers",
  parameters: z.object({ section: z.string().optional() }),
  effect: "read",
  surface: "editor",
  async run({ actor }, { section: key }) {
    const { document } = currentConfig(actor);
    if (!key) return toYaml(document);
    const section = actor.sections.find((each) => each.key === key);
    if (!section) throw new Error(`section: must be one of ${Object.keys(document).join(", ")}.`);
    const schema = JSON.stringify(z.toJSONSchema(section.schema, { io: "input" }));
    return `${await toYaml({ [key]: document[key] })}\nIts JSON Schema: ${schema}`;
  },
});

/** An approval holds for the version that it was asked on: on a later one the same patch could do something else. */
export function configPropose(actor: Actor): ActorTool {
  const proposed = (patch: object): unknown => applyMergePatch(currentConfig(actor).document, patch);
  return {
    name: "config_propose",
    description: "Propose a change to the configuration, for the user to approve. Read its section first.",
    onDemand: true,
    parameters: Proposal,
    effect: "write",
    // What changes anything is approved.
    visible: (_context, { patch }) => planConfig(actor, proposed(patch)).changes.length === 0,
    surface: "editor",
    ungrantable: true,
    get version() {
      return String(configVersion(actor.db));
    },
    approvalReason({ tainted }, { patch }) {
      const { changes } = planConfig(actor, proposed(patch));
      if (changes.length === 0) return undefined;
      const shown = showChanges(changes);
      if (shown.length > MAX_PROPOSAL_LENGTH)
        throw new Error("that is too much to approve at once. Propose it in parts.");
      const warning = tainted() ? "I have read text from outside, so check that you want this. " : "";
      return `${warning}It changes your configuration:\n\n${shown}`;
    },
    run(_context, { patch }) {
      const { changed } = applyConfig(actor, proposed(patch), { author: "agent" });
      return changed.length > 0
        ? `Applied as version ${configVersion(actor.db)}. It holds from the next turn.`
        : "The configuration is like that already.";
    },
  } satisfies ActorTool<z.infer<typeof Proposal>>;
}
