import type { Plugin } from "../../actor/index.ts";
import { validSettings } from "../../platform/index.ts";
import { getSearchEngine } from "./engines.ts";
import { webFetch } from "./fetch.ts";
import { prepareReaderTurn } from "./reader.ts";
import { httpRequest } from "./request.ts";
import { webResearch } from "./research.ts";
import { webSearch } from "./search.ts";

export const web: Plugin = {
  name: "web",
  priority: 2,
  tools: [webFetch, webResearch, httpRequest],
  health: { settings: [getSearchEngine] },
  on: {
    prepareIsolatedTurn: prepareReaderTurn,
    prepareTurn({ actor }) {
      const engine = getSearchEngine(actor.env);
      return engine && { tools: [webSearch(engine)] };
    },
    features({ env }) {
      const on = validSettings(getSearchEngine, env) !== undefined;
      const note = on ? "The user need only ask." : "A page can still be read if its address is known.";
      return [{ name: "web search", on, guides: ["web"], note }];
    },
  },
};
