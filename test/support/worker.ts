import { ActorObject } from "../../src/actor/object.ts";
import { matrix } from "../../src/appservice/plugin.ts";
import { intent } from "../../src/intent/plugin.ts";
import { createRouter } from "../../src/router/router.ts";

/** A plugin that tests fill with tools, jobs and channels of their own before an Actor wakes. */
export const extras = {
  name: "extras",
  tools: [],
  jobs: [],
  channels: [],
  rpcs: [{ name: "inside", run: (actor, look) => look(actor) }],
};

const modules = import.meta.glob("../../src/{channels,plugins}/*/plugin.ts", { eager: true });
const plugins = [
  extras,
  matrix,
  intent,
  ...Object.values(modules)
    .flatMap(Object.values)
    .filter((each) => typeof each === "object"),
];

export class Actor extends ActorObject {
  constructor(state, env) {
    super(state, env, plugins);
  }
}

export default createRouter(plugins);
