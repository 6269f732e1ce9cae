// Runs the built bundle in a process of its own, so that a test can kill it outright.
import { readdirSync, readFileSync } from "node:fs";
import { convertV4MiniflareOptions, fetch, Miniflare, Response } from "miniflare";

const { worker, port, directory, sealed, clock, bundle } = JSON.parse(process.argv[2]);
const module = (type, path, encoding?) => ({
  type,
  path,
  contents: readFileSync(`${bundle}/${path}`, encoding),
});
const built = (ending) => readdirSync(bundle).filter((name) => name.endsWith(ending));

const reachable = JSON.stringify(worker.bindings).match(/http:\/\/127\.0\.0\.1:\d+/g);
function outboundService(request) {
  const { origin } = new URL(request.url);
  if (reachable.includes(origin)) return fetch(request, { redirect: "manual" });
  console.log(`Caught a request to ${origin}`);
  return new Response("The stub has nothing here.", { status: 404 });
}

const miniflare = new Miniflare({
  ...convertV4MiniflareOptions({
    ...worker,
    ...(sealed && { outboundService }),
    modules: [
      ...(clock
        ? [{ type: "ESModule", path: "clock.js", contents: readFileSync("bench/clock-worker.js", "utf8") }]
        : []),
      module("ESModule", "index.js", "utf8"),
      ...built(".js")
        .filter((name) => name !== "index.js")
        .map((name) => module("ESModule", name, "utf8")),
      ...built(".wasm").map((name) => module("CompiledWasm", name)),
    ],
  }),
  host: "127.0.0.1",
  port,
  cf: false,
  logRequests: false,
  resourcePersistencePath: directory,
});
await miniflare.ready;
process.on("disconnect", () => miniflare.dispose());
process.send("ready");
