// Runs the built Worker on workerd alone: no wrangler, no miniflare, and so none of their debugging routes.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { extname, join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { Unstable_Config } from "wrangler";
import { type Child, launch } from "../system/children.ts";
import { root } from "../system/paths.ts";
import type { Settings } from "../worker/dev-vars.ts";
import type { Data } from "./data.ts";

export const WORKERD: string = (createRequire(import.meta.url)("workerd") as { default: string }).default;

export interface Hosting {
  data: Data;
  /** As host:port. */
  address: string;
  settings: Settings;
  /** How many proxies stand in front, each adding to X-Forwarded-For. */
  proxies: number;
}

const MODULE_KINDS: Record<string, string> = { ".js": "esModule", ".wasm": "wasm" };
/** These name addresses that the Worker never calls. */
const INBOUND_SETTINGS = ["PUBLIC_URL", "MCP_ALLOWED_ORIGINS"];
const TLS = "tlsOptions = (trustBrowserCas = true)";
const text = JSON.stringify;

/** Resolves once it listens. It runs a copy of the build, which a later build cannot disturb. */
export async function startWorkerd(hosting: Hosting): Promise<Child & { port: number }> {
  const { data, settings } = hosting;
  rmSync(data.run, { recursive: true, force: true });
  for (const part of ["worker", "web"])
    cpSync(join(root, "dist", part), join(data.run, part), { recursive: true });
  cpSync(join(import.meta.dirname, "gateway.js"), join(data.run, "gateway.js"));
  mkdirSync(data.objects, { recursive: true });
  writeFileSync(data.config, buildWorkerdConfig(hosting));

  // Static assets need --experimental. Settings are passed in the environment, so that no second file holds them.
  const child = launch(WORKERD, ["serve", "--experimental", "--control-fd=3", data.config], {
    stdio: ["ignore", "inherit", "inherit", "pipe"],
    env: Object.fromEntries(Object.entries(settings).map(([name, value]) => [`SETTING_${name}`, value])),
  });
  writeFileSync(data.pid, String(child.process.pid));
  const control = createInterface(child.process.stdio[3] as Readable)[Symbol.asyncIterator]();
  const { done, value } = await control.next();
  if (done) throw new Error("workerd did not start. Its reason is above.");
  return { ...child, port: (JSON.parse(value) as { port: number }).port };
}

/** The origins that the operator's settings name. Only these may be at private addresses. */
export function ownOrigins(settings: Settings): string[] {
  return Object.entries(settings)
    .filter(([name]) => /_(URL|ISSUER|ORIGINS)$/.test(name) && !INBOUND_SETTINGS.includes(name))
    .flatMap(([, value = ""]) => value.split(/[\s,]+/))
    .flatMap((url) => URL.parse(url)?.origin ?? []);
}

function buildWorkerdConfig({ data, address, settings, proxies }: Hosting): string {
  const wrangler: Unstable_Config = JSON.parse(readFileSync(join(data.run, "worker/platform.json"), "utf8"));
  const objects: { name: string; class_name: string }[] = wrangler.durable_objects.bindings;
  const compatibility = `compatibilityDate = ${text(wrangler.compatibility_date)}`;
  const others = readdirSync(join(data.run, "worker")).filter(
    (file) => extname(file) in MODULE_KINDS && file !== "index.js",
  );
  const modules = ["index.js", ...others].map(
    (file) => `(name = "${file}", ${MODULE_KINDS[extname(file)]} = embed "worker/${file}")`,
  );
  const bindings = [
    '(name = "PUBLIC_NETWORK", service = "internet")',
    ...objects.map(({ name, class_name }) => `(name = "${name}", durableObjectNamespace = "${class_name}")`),
    ...Object.keys(settings).map(
      (name) => `(name = ${text(name)}, fromEnvironment = ${text(`SETTING_${name}`)})`,
    ),
  ];
  const assets = {
    run_worker_first: wrangler.assets?.run_worker_first,
    html_handling: wrangler.assets?.html_handling,
    not_found_handling: wrangler.assets?.not_found_handling,
    headers: readFileSync(join(data.run, "web/_headers"), "utf8"),
  };
  const gatewayOptions = {
    publicOrigin: URL.parse(settings.PUBLIC_URL ?? "")?.origin,
    ownOrigins: ownOrigins(settings),
    proxies,
  };

  // An object's id comes from its `uniqueKey`, so changing one would lose every account.
  return `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  sockets = [(name = "http", address = ${text(address)}, http = (), service = "gateway")],
  services = [
    (name = "gateway", worker = (
      modules = [(name = "gateway.js", esModule = embed "gateway.js")],
      ${compatibility},
      bindings = [
        (name = "DORMOUSE", service = "assets"),
        (name = "PUBLIC_NETWORK", service = "internet"),
        (name = "ANY_NETWORK", service = "anywhere"),
        (name = "OPTIONS", json = ${text(text(gatewayOptions))})])),
    (name = "assets", assets = (
      path = ${text(join(data.run, "web"))}, config = ${text(text(assets))}, userWorker = "dormouse")),
    (name = "dormouse", worker = (
      modules = [${modules.join(", ")}],
      ${compatibility},
      compatibilityFlags = ${text(wrangler.compatibility_flags)},
      globalOutbound = (name = "gateway", entrypoint = "outbound"),
      durableObjectNamespaces = [${objects.map(({ class_name }) => `(className = "${class_name}", uniqueKey = "${class_name}", enableSql = true)`).join(", ")}],
      durableObjectStorage = (localDisk = "objects"),
      bindings = [${bindings.join(", ")}])),
    (name = "objects", disk = (path = ${text(data.objects)}, writable = true)),
    (name = "internet", network = (allow = ["public"], ${TLS})),
    (name = "anywhere", network = (allow = ["public", "private"], ${TLS}))]);
`;
}
