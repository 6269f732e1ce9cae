import { z } from "zod";
import { TOOL_SEARCH } from "../../../agent/context/described-tools.ts";
import { keywords } from "../../../cortex/search/text/words.ts";
import { clipToTokens } from "../../../cortex/tokens.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { tool } from "../../interfaces/tool.ts";

const FOUND = 5;
const NAMES_SHOWN = 60;

export const toolSearchTool = tool({
  name: TOOL_SEARCH,
  description: "Load more tools, by name or by what they do. There are:",
  parameters: z.object({ query: z.string().min(1).max(200) }),
  effect: "read",
  surface: "search",
  shared: true,
  unrestricted: true,
  run({ tools: all }, { query }) {
    const tools = all.filter(({ name }) => name !== TOOL_SEARCH);
    const wordsOf = (text: string): Set<string> =>
      new Set(keywords(text.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ")));
    const described = tools.map((each) => ({
      tool: each,
      name: wordsOf(each.name),
      all: wordsOf(`${each.name} ${each.description}`),
    }));
    const rarity = [...wordsOf(query)].map((word) => ({
      word,
      weight: 1 / described.filter((each) => each.all.has(word)).length,
    }));
    const named = tools.filter(({ name }) => query.split(/[\s,]+/).includes(name));
    const matching = described
      .map((each) => ({
        tool: each.tool,
        score: rarity.reduce(
          (sum, { word, weight }) => sum + (each.all.has(word) ? weight * (each.name.has(word) ? 2 : 1) : 0),
          0,
        ),
      }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .slice(0, FOUND)
      .map((each) => each.tool);
    const found = named.length > 0 ? named : matching;
    if (found.length === 0) {
      const names = tools.slice(-NAMES_SHOWN).map(({ name }) => name);
      return `No tool matches. Some names: ${names.join(", ")}`;
    }
    return {
      text: `You can call these now:\n${found.map(({ name, description }) => `- ${name}: ${clipToTokens(description, 40)}`).join("\n")}`,
      reveals: found.map(({ name }) => name),
    };
  },
});

/** For the tools that a request only names. */
export const toolSearch: Plugin = {
  name: "tool-search",
  tools: [toolSearchTool],
};
