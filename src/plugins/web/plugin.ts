import { validSettings } from "../../actor/feature.ts";
import type { Plugin } from "../../actor/plugin.ts";
import { engineOf } from "./engines.ts";
import { webFetch } from "./fetch.ts";
import { equipReader } from "./reader.ts";
import { httpRequest } from "./request.ts";
import { webResearch } from "./research.ts";
import { webSearch } from "./search.ts";

export const web: Plugin = {
  tools: [webFetch, webResearch, httpRequest],
  equipIsolated: equipReader,
  equip({ actor }) {
    const engine = engineOf(actor.env);
    return engine && { tools: [webSearch(engine)] };
  },
  settings: [engineOf],
  features({ env }) {
    const on = validSettings(engineOf, env) !== undefined;
    const note = on ? "The user need only ask." : "A page can still be read if its address is known.";
    return [{ name: "web search", on, guides: ["web"], note }];
  },
};
