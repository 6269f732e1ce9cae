import { existsSync, globSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { execaNode } from "execa";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { unstable_readConfig } from "wrangler";
import { freePort, waitForPort } from "../../scripts/ports.ts";
import { client } from "./client.ts";
import { scriptedModel } from "./scripted-model.ts";
import { serve } from "./serve.ts";

export const AUTH_SECRET = "a-secret-that-only-the-tests-ever-use";

/**
 * The built Worker under miniflare, with a scripted model and an outside JWT issuer beside it. One that is `sealed`
 * reaches only the loopback origins in its settings, and a stub answers its other requests. One with a `clock`
 * can be moved ahead in time.
 */
export async function startDormouse(
  settings = {},
  port = undefined,
  { sealed = false, clock = false, bundle = "dist/worker" } = {},
) {
  port ??= await freePort();
  const url = `http://127.0.0.1:${port}`;
  const directory = mkdtempSync(join(tmpdir(), "dormouse-"));
  const model = scriptedModel();
  const modelServer = await serve(model.fetch);
  const issuer = await startIssuer();
  const defaults = {
    AUTH_SECRET,
    SIGNUP: "open",
    LOG_LEVEL: "error",
    PLAN_MESSAGES_PER_MINUTE: "100000",
    MODEL_BASE_URL: `${modelServer.url}/v1`,
    MODEL_API_KEY: "the-model-key",
    MODEL_MAIN: "scripted",
    MODEL_CHEAP: "cheap",
    WRITE_BACK_SECONDS: "5",
    ...issuer.settings,
    ...settings,
  };
  // A kept connection can be closed as idle just as a request is written to it.
  const send = (path, init) =>
    fetch(url + path, { ...init, headers: { ...init.headers, Connection: "close" } });
  let child;

  const dormouse = {
    url,
    /** Where its storage is. */
    directory,
    model,
    issuer,
    /** All that the Worker has printed. */
    log: "",
    as: (token) => client(send, token),
    newUser: async () => client(send, await issuer.sign({ sub: crypto.randomUUID() })),
    /** Moves its clock ahead, and waits for the work that falls due. */
    pass: (minutes) =>
      send(`/clock?ms=${minutes * 60_000}`, { method: "POST" }).then((answer) => answer.json()),
    /** Starts it again over the same storage, with some settings changed if given. */
    async start(changes = {}) {
      const worker = workerOptions({ ...defaults, ...changes });
      const options = JSON.stringify({ worker, port, directory, sealed, clock, bundle });
      child = execaNode(new URL("miniflare-process.ts", import.meta.url), [options], {
        nodeOptions: [],
        env: { TMPDIR: directory },
        killDescendants: true,
        buffer: false,
        reject: false,
      });
      for (const output of [child.stdout, child.stderr]) output.on("data", (text) => (dormouse.log += text));
      await child.getOneMessage().catch(() => {
        throw new Error(`The Worker did not start:\n${dormouse.log}`);
      });
    },
    async kill() {
      child?.kill("SIGKILL");
      child = undefined;
      await waitForPort(port);
    },
    /** Opens the SQLite file of the Actor, or other object, whose tables hold a text. The Worker must be down. */
    openActor(holds, object = "Actor") {
      const databases = globSync(`${directory}/**/*${object}/*.sqlite`).map(
        (file) => new DatabaseSync(file, { readBigInts: true }),
      );
      const found = databases.find((db) => dump(db).includes(holds));
      for (const db of databases) if (db !== found) db.close();
      return found;
    },
    /** An object's database has a write-ahead log for as long as the object is in memory. */
    awakeActors: () =>
      globSync(`${directory}/**/*Actor/*.sqlite-wal`).filter((file) => !file.includes("metadata")).length,
    /** Whether the Actor that has stored a text is in memory. SQLite's log exists only while it is. */
    isAwake(holds) {
      const files = globSync(`${directory}/**/*Actor/*.sqlite`);
      const file = files.find((path) => readFileSync(path, "latin1").toLowerCase().includes(holds));
      return file === undefined || existsSync(`${file}-wal`);
    },
    async restart(changes) {
      await dormouse.kill();
      await dormouse.start(changes);
    },
    async stop() {
      await dormouse.kill();
      modelServer.stop();
      issuer.stop();
      rmSync(directory, { recursive: true, force: true });
    },
  };
  await dormouse.start();
  return dormouse;
}

/** Every value of every table, the search indexes' own included, as lower-case lines of `table: value`. */
export function dump(db) {
  const tables = db
    .prepare("SELECT name FROM sqlite_schema WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%'")
    .all();
  const text = (value) => (value instanceof Uint8Array ? Buffer.from(value).toString() : String(value));
  return tables
    .flatMap(({ name }) =>
      db
        .prepare(`SELECT * FROM "${name}"`)
        .all()
        .map((row) => `${name}: ${JSON.stringify(Object.values(row).map(text))}`),
    )
    .join("\n")
    .toLowerCase();
}

/** What the Worker logged as its own failure, or never caught. The failures of other services are not among them. */
export function errorsIn(log) {
  return log
    .split("\n")
    .filter((line) =>
      /"event":"(request|job|turn|matrix|auth)\.(failed|held|unequipped)"|Uncaught/.test(line),
    );
}

function workerOptions(bindings) {
  const config = unstable_readConfig({ config: "wrangler.toml" });
  const objects = config.durable_objects.bindings;
  return {
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    durableObjects: Object.fromEntries(
      objects.map((o) => [o.name, { className: o.class_name, useSQLite: true }]),
    ),
    assets: { ...config.assets, routerConfig: { has_user_worker: true } },
    bindings,
  };
}

export async function startIssuer() {
  const algorithms = ["ES256", "RS256", "EdDSA"];
  const pairs = Object.fromEntries(
    await Promise.all(algorithms.map(async (alg) => [alg, await generateKeyPair(alg)])),
  );
  const keys = await Promise.all(
    algorithms.map(async (alg) => ({ ...(await exportJWK(pairs[alg].publicKey)), alg, kid: alg })),
  );
  const { url, stop } = await serve(() => Response.json({ keys }));
  const seconds = () => Math.floor(Date.now() / 1000);
  return {
    stop,
    settings: { AUTH_ISSUER: url, AUTH_JWKS_URL: `${url}/jwks.json`, AUTH_AUDIENCE: "authenticated" },
    sign: (claims, alg = "ES256", key = pairs[alg].privateKey) =>
      new SignJWT({ iss: url, aud: "authenticated", iat: seconds(), exp: seconds() + 3600, ...claims })
        .setProtectedHeader({ alg, kid: alg })
        .sign(key),
  };
}
