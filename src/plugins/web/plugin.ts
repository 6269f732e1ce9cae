import { validSettings } from "../../platform/settings.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { engineOf } from "./engines.ts";
import { webFetch } from "./fetch.ts";
import { equipReader } from "./reader.ts";
import { httpRequest } from "./request.ts";
import { webResearch } from "./research.ts";
import { webSearch } from "./search.ts";

export const web: Plugin = {
name: "web",
priority: 2,
tools: [webFetch, webResearch, httpRequest],
health: { settings: [engineOf] },
on: {
prepareIsolatedTurn: equipReader,
prepareTurn({ actor }) {
    const engine = engineOf(actor.env);
    return engine && { tools: [webSearch(engine)] };
  },
features({ env }) {
    const on = validSettings(engineOf, env) !== undefined;
    const note = on ? "The user need only ask." : "A page can still be read if its address is known.";
    return [{ name: "web search", on, guides: ["web"], note }];
  } },
};
