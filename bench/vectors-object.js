// The cortex's vector search in an object of its own, which is filled far faster than the API could do it.
import { DurableObject } from "cloudflare:workers";
import migrations from "../migrations/actor/migrations.js";
import { appendMessage } from "../src/cortex/messages/messages.ts";
import { PRIVATE } from "../src/cortex/scope.ts";
import { currentSpace } from "../src/cortex/search/vectors/space.ts";
import { vectorSearch } from "../src/cortex/search/vectors/vector-search.ts";
import { addVectors } from "../src/cortex/search/vectors/vectors.ts";
import { openDatabase } from "../src/platform/db/database.ts";

const MESSAGE = {
  conversation: 1,
  id: "",
  role: "user",
  text: "word ".repeat(40),
  at: 0,
  scope: "owner",
  run: null,
};

const random = (dimensions) => crypto.getRandomValues(new Int8Array(dimensions));

export class Vectors extends DurableObject {
  constructor(state, env) {
    super(state, env);
    this.db = openDatabase(state, migrations);
  }

  fill(dimensions, count) {
    const space = { model: "random", centre: new Array(dimensions).fill(0) };
    currentSpace.write(this.db, space);
    const added = Array.from({ length: count }, () => ({
      key: appendMessage(this.db, MESSAGE),
      bytes: random(dimensions),
    }));
    addVectors(this.db, space, "message", "owner", added);
    return count;
  }

  search(dimensions) {
    return vectorSearch(this.db, PRIVATE, { vector: new Float32Array(random(dimensions)) }).length;
  }
}

export default {
  async fetch(request, env) {
    const [, action, dimensions, count] = new URL(request.url).pathname.split("/");
    if (action === "collect") gc();
    if (!dimensions) return Response.json(0);
    return Response.json(await env.VECTORS.getByName(dimensions)[action](Number(dimensions), Number(count)));
  },
};
