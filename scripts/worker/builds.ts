import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../system/children.ts";
import { withLock } from "../system/lock.ts";
import { packageCommand, root } from "../system/paths.ts";
import { bundleCli } from "./cli-bundle.ts";
import { withFuel } from "./fuel.ts";
import { writeModelTable } from "./model-table.ts";
import { compileModules } from "./modules.ts";
import { writeOlm } from "./olm.ts";
import { WRANGLER_ENV } from "./wrangler.ts";

const SHARED_INPUTS = ["package-lock.json", "tsconfig.base.json"];
const FUEL = "scripts/worker/fuel.ts";
const OLM = "scripts/worker/olm.ts";
const MODEL_TABLE = "scripts/worker/model-table.ts";

const WORKER_INPUTS = [
  "src",
  "migrations",
  // The model reads the user guides.
  "docs",
  "tsconfig.json",
  "scripts/worker/modules.ts",
  "scripts/worker/pdfjs.ts",
  FUEL,
  OLM,
  MODEL_TABLE,
];

export function buildWeb(): Promise<void> {
  return buildIfStale(
    "web",
    [
      "web",
      "src/plugins/history/exports",
      "src/platform/json-limits.ts",
      "src/actor/billing/usage-wording.ts",
      "src/platform/errors.ts",
    ],
    () =>
      run(packageCommand("vite"), ["build", "--config", "web/vite.config.ts", "--logLevel", "warn"], {
        // Under vitest NODE_ENV is "test", which would give React's development build.
        env: { NODE_ENV: "production" },
      }),
  );
}

/** QuickJS with a fuel gauge, which the code sandbox imports. */
function buildSandbox(): Promise<void> {
  return buildIfStale("sandbox", [FUEL], async () => {
    const quickjs = readFileSync(new URL(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm")));
    mkdirSync(join(root, "dist/sandbox"), { recursive: true });
    writeFileSync(join(root, "dist/sandbox/quickjs.wasm"), withFuel(new Uint8Array(quickjs)));
  });
}

/** The files in dist/ that the source imports. */
export async function buildGeneratedImports(): Promise<void> {
  await buildSandbox();
  await buildIfStale("olm", [OLM], async () => writeOlm(join(root, "dist/olm")));
  await buildIfStale("model-table", [MODEL_TABLE], () => writeModelTable(join(root, "dist/model-table")));
}

/** What wrangler.toml names as the Worker's code. */
export async function buildModules(): Promise<void> {
  await buildGeneratedImports();
  await buildIfStale("modules", WORKER_INPUTS, () => compileModules("dist/modules"));
}

export async function buildAll(): Promise<void> {
  await buildWeb();
  await buildIfStale("worker", [...WORKER_INPUTS, "wrangler.toml", "scripts/worker/builds.ts"], async () => {
    await run(packageCommand("wrangler"), ["deploy", "--dry-run", "--outdir", "dist/worker"], {
      // Wrangler would compile vitest's NODE_ENV into the Worker.
      env: { ...WRANGLER_ENV, WRANGLER_LOG: "warn", NODE_ENV: undefined },
    });
    await writePlatform();
  });
}

export function buildCli(): Promise<void> {
  return buildIfStale("cli", ["cli", "scripts", "src", "web/api", "package.json"], () =>
    bundleCli("dist/cli"),
  );
}

/** What self-hosting needs of wrangler.toml, since an installed Dormouse has no wrangler to read it with. */
async function writePlatform(): Promise<void> {
  const { unstable_readConfig } = await import("wrangler");
  const { compatibility_date, compatibility_flags, durable_objects, assets } = unstable_readConfig({
    config: join(root, "wrangler.toml"),
  });
  const platform = { compatibility_date, compatibility_flags, durable_objects, assets };
  writeFileSync(join(root, "dist/worker/platform.json"), JSON.stringify(platform));
}

/** Fills dist/<name>, unless it was last built from inputs with the same content. */
function buildIfStale(name: string, inputs: string[], build: () => Promise<void>): Promise<void> {
  const output = join(root, "dist", name);
  const stamp = `${output}.hash`;
  return withLock(`${output}.lock`, async () => {
    const hash = hashFiles([...inputs, ...SHARED_INPUTS]);
    if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, "utf8") === hash) return;
    console.log(`Building dist/${name}`);
    for (const path of [stamp, output]) rmSync(path, { recursive: true, force: true });
    await build();
    writeFileSync(stamp, hash);
  });
}

function hashFiles(inputs: string[]): string {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesAt)) hash.update(`${file}\0`).update(readFileSync(join(root, file)));
  return hash.digest("hex");
}

function filesAt(path: string): string[] {
  const stats = statSync(join(root, path), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(join(root, path))
    .sort()
    .flatMap((name) => filesAt(join(path, name)));
}
