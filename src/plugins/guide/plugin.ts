import { z } from "zod";
import {
  type Feature,
  fetchFeatures,
  listLinks,
  matchesAny,
  type Plugin,
  resultLimit,
  type TurnContext,
  type TurnExtras,
  tool,
} from "../../actor/index.ts";
import { isSmallModel } from "../../agent/index.ts";

/** Those that most questions lead to. The overview lists them all. */
const NAMED = "overview (lists all), telegram, matrix-chat, web-app, schedules, memory, files, mcp, commands";

/** Room for the note on this deployment, and on the sections that follow. */
const FRAME_TOKENS = 250;
const MAX_PAGE_TOKENS = 2200;
const MIN_PAGE_TOKENS = 150;

export const guideRead = tool({
  name: "guide_read",
  description: "Read your user guides.",
  parameters: z.object({ guide: z.string().nullish(), section: z.string().nullish() }),
  jsonSchema: { type: "object", properties: { guide: { type: "string" }, section: { type: "string" } } },
  effect: "read",
  surface: "search",
  shared: true,
  async run(context, { guide, section }) {
    const [{ readGuide }, features] = await Promise.all([
      import("./reading.ts"),
      fetchFeatures(context.actor),
    ]);
    const room = Math.max(MIN_PAGE_TOKENS, resultLimit(context) - FRAME_TOKENS);
    const linked = context.private ? listLinks(context.actor.db).map(({ channel }) => channel) : undefined;
    return readGuide({ guide, section }, { features, linked }, Math.min(MAX_PAGE_TOKENS, room));
  },
});

/** Lets the assistant explain Dormouse from its user guides, and tells it what this deployment has switched on. */
export const guide: Plugin = {
  name: "guide",
  priority: 3,
  tools: [guideRead],
  on: { prepareTurn: prepareGuideTurn },
};

/** Background work does not need the guides, and a small model is not told of the tool. */
async function prepareGuideTurn(context: TurnContext): Promise<TurnExtras | undefined> {
  const { actor, agent, conversation, job, windowTokens } = context;
  const { setup } = conversation;
  if (isSmallModel(windowTokens) || job || setup?.parent || setup?.cause === "plan") return undefined;
  const { on = [], off = [] } = Object.groupBy(await fetchFeatures(actor), (each) =>
    each.on ? "on" : "off",
  );
  const canRead = matchesAny(agent.tools, guideRead.name) && matchesAny(setup?.tools, guideRead.name);
  const lines = [
    canRead && `For what you can do and how, read a guide: ${NAMED}.`,
    on.length > 0 && `On here: ${on.map(labelled).join(", ")}.`,
    off.length > 0 && `Off: ${off.map(labelled).join(", ")}.`,
  ];
  return { instructions: lines.filter(Boolean).join(" ") };
}

function labelled({ name, address }: Feature): string {
  return address ? `${name} (${address})` : name;
}
