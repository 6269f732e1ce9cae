// Checks the homeserver connection from inside the Worker, since no script can read the Worker's settings.
import { z } from "zod";
import type { AccountId, HealthProbe } from "../actor/index.ts";
import { withDeadline } from "../platform/index.ts";
import { toRegistration } from "./homeserver.ts";
import { type Matrix, matrixSettings } from "./settings.ts";
import { frontDoor, getServerName, toAgentUserId } from "./users.ts";

const TIMEOUT_MS = 20_000;

export interface SetupProblem {
  kind: "token" | "URL" | "version" | "namespace" | "reachability";
  message: string;
}

/** What the caller read in the registration file. */
export const AppserviceRegistration = z.object({ id: z.string(), as_token: z.string() });
type AppserviceRegistration = z.infer<typeof AppserviceRegistration>;

const Answer = z
  .object({
    versions: z.array(z.string()),
    user_id: z.string(),
    errcode: z.string(),
    error: z.string(),
    /** Of a ping: how the appservice answered. */
    status: z.number(),
  })
  .partial()
  .catch({});
type Answer = z.infer<typeof Answer> & { ok: boolean; http: number };

class Unreachable extends Error {}

/** The steps that need no registration file and change nothing. */
export const homeserverProbe: HealthProbe = {
  name: "homeserver",
  async check(env) {
    const matrix = matrixSettings(env);
    if (!matrix) return undefined;
    const fault = (await checkAddress(matrix)) ?? (await checkToken(matrix, matrix.MATRIX_AS_TOKEN));
    if (fault) throw new Error(fault.message);
    return matrix.MATRIX_SERVER_NAME;
  },
};

/** The first thing that is wrong. Each step needs those before it, so a later fault would only mislead. */
export async function findSetupProblem(
  matrix: Matrix,
  registration: AppserviceRegistration,
): Promise<SetupProblem | undefined> {
  try {
    return (
      (await checkAddress(matrix)) ??
      (await checkToken(matrix, registration.as_token)) ??
      (await checkVersion(matrix)) ??
      (await checkNamespace(matrix)) ??
      (await checkWayBack(matrix, registration.id))
    );
  } catch (error) {
    if (!(error instanceof Unreachable)) throw error;
    const message = `Dormouse cannot reach the homeserver at MATRIX_HOMESERVER_URL, ${matrix.MATRIX_HOMESERVER_URL}: ${error.message}`;
    return { kind: "reachability", message };
  }
}

async function checkAddress(matrix: Matrix): Promise<SetupProblem | undefined> {
  const { versions, http } = await call(matrix, "versions");
  if (versions) return undefined;
  if (http >= 500) throw new Unreachable(`what is in front of it answers ${http}.`);
  return {
    kind: "URL",
    message: `MATRIX_HOMESERVER_URL, ${matrix.MATRIX_HOMESERVER_URL}, is not a homeserver: it answers ${http} to /_matrix/client/versions. Give the address that clients use, without /_matrix.`,
  };
}

async function checkToken(matrix: Matrix, token: string): Promise<SetupProblem | undefined> {
  if (token !== matrix.MATRIX_AS_TOKEN)
    return { kind: "token", message: "MATRIX_AS_TOKEN is not the registration's as_token." };
  const { user_id: sender } = await call(matrix, "v3/account/whoami");
  if (!sender) {
    return {
      kind: "token",
      message:
        "The homeserver does not know the as_token. List this registration under app_service_config_files in homeserver.yaml, and restart Synapse.",
    };
  }
  const server = getServerName(sender);
  if (server === matrix.MATRIX_SERVER_NAME) return undefined;
  return {
    kind: "namespace",
    message: `MATRIX_SERVER_NAME is ${matrix.MATRIX_SERVER_NAME}, but the homeserver's users end in :${server}. The registration's patterns need that name too.`,
  };
}

/** Every send names a device. A homeserver that supports this refuses an unknown device; an older one ignores it. */
async function checkVersion(matrix: Matrix): Promise<SetupProblem | undefined> {
  const { ok } = await call(matrix, "v3/account/whoami?device_id=NO_SUCH_DEVICE");
  if (!ok) return undefined;
  return {
    kind: "version",
    message:
      "The homeserver does not let an appservice act as a device, which came with Matrix 1.17. Dormouse needs Synapse 1.141 or newer.",
  };
}

/** Only registering a user shows which namespaces the homeserver has loaded, so this registers a dummy agent. */
async function checkNamespace(matrix: Matrix): Promise<SetupProblem | undefined> {
  for (const user of [frontDoor(matrix), toAgentUserId(matrix, "0".repeat(32) as AccountId)]) {
    const made = await call(matrix, "v3/register", toRegistration(user));
    const refused =
      made.ok || made.errcode === "M_USER_IN_USE"
        ? await call(matrix, `v3/account/whoami?user_id=${encodeURIComponent(user)}`)
        : made;
    if (refused.ok) continue;
    return {
      kind: "namespace",
      message: `The homeserver does not let Dormouse be ${user} (${refused.error ?? refused.http}). The patterns under namespaces.users must match it, or MATRIX_PREFIX is wrong.`,
    };
  }
  return undefined;
}

async function checkWayBack(matrix: Matrix, id: string): Promise<SetupProblem | undefined> {
  const ping = `v1/appservice/${encodeURIComponent(id)}/ping`;
  const { ok, http, errcode, error, status } = await call(matrix, ping, {});
  if (ok) return undefined;
  const reload = "Give Synapse this copy of the registration, and restart it.";
  if (status === 401 || status === 403) {
    const message = `The homeserver's hs_token is refused with ${status}. ${reload} A proxy on the way must pass the Authorization header on.`;
    return { kind: "token", message };
  }
  if (errcode === "M_FORBIDDEN")
    return {
      kind: "token",
      message: `The as_token belongs to a registration whose id is not ${id}. ${reload}`,
    };
  if (errcode === "M_URL_NOT_SET")
    return { kind: "URL", message: `The registration that the homeserver loaded has no url. ${reload}` };
  if (status && status < 500) {
    const message = `The homeserver gets ${status} from the registration's url. It must be Dormouse's own address, without /_matrix.`;
    return { kind: "URL", message };
  }
  return {
    kind: "reachability",
    message: `The homeserver cannot reach Dormouse at the registration's url: ${error ?? http}`,
  };
}

/** Does not use `Homeserver`, which drops the details of an error that these checks need. */
async function call(matrix: Matrix, path: string, body?: object): Promise<Answer> {
  return withDeadline(TIMEOUT_MS, async (signal) => {
    const response = await fetch(`${matrix.MATRIX_HOMESERVER_URL}/_matrix/client/${path}`, {
      method: body ? "POST" : "GET",
      // A wrong address is not given the token.
      headers: path === "versions" ? {} : { Authorization: `Bearer ${matrix.MATRIX_AS_TOKEN}` },
      body: body && JSON.stringify(body),
      signal,
    });
    const answer = Answer.parse(await response.json().catch(() => undefined));
    return { ...answer, ok: response.ok, http: response.status };
  }).catch((error: unknown) => {
    throw new Unreachable((error as Error).message);
  });
}
