import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient, type MatrixClient, Preset } from "matrix-js-sdk";
import { freePort } from "../scripts/ports.ts";
import { type Login, startDevice } from "../scripts/synapse/client.ts";
import { type Synapse, startSynapse } from "../scripts/synapse/server.ts";
import { waitUntil } from "../scripts/system/wait.ts";
import { startEcho } from "./echo-appservice.ts";
import { type Script, startPlainModel } from "./instant-model.ts";
import { type Runtime, startWorkerd, type Workerd } from "./workerd.ts";

export const DOOR = "@dormouse:localhost";
const PATIENCE_MS = 300_000;

export interface Person {
  client: MatrixClient;
  room: string;
}

interface Deployment {
  synapse: Synapse;
  workerd: Workerd;
  settings: { AUTH_SECRET: string };
  /** Those that are put here are stopped at the end. */
  clients: MatrixClient[];
}

/** Runs a measurement against a new Synapse, with Dormouse and the bare echo registered. */
export async function withMatrix<Result>(
  { extras, script, ...runtime }: Runtime & { extras?: string[]; script?: Script },
  measure: (deployment: Deployment) => Promise<Result>,
): Promise<Result> {
  const directory = mkdtempSync(join(tmpdir(), "dormouse-synapse-"));
  const [port, synapsePort] = [await freePort(), await freePort()];
  const synapse = await startSynapse({
    directory,
    port: synapsePort,
    appserviceUrl: `http://127.0.0.1:${port}`,
    otherRegistration: await startEcho(`http://127.0.0.1:${synapsePort}`),
  });
  const settings = {
    ...synapse.settings,
    AUTH_SECRET: randomUUID(),
    SIGNUP: "open",
    MODEL_BASE_URL: (await startPlainModel(script)).url,
    MODEL_MAIN: "instant",
    PLAN_DAILY_TOKENS: "1000000000",
  };
  const workerd = await startWorkerd(settings, extras, { ...runtime, port });
  const clients: MatrixClient[] = [];
  try {
    return await measure({ synapse, workerd, settings, clients });
  } finally {
    for (const client of clients) client.stopClient();
    await Promise.all([workerd.stop(), synapse.stop()]);
    rmSync(directory, { recursive: true, force: true });
  }
}

export async function signUp(baseUrl: string): Promise<MatrixClient> {
  const account = { username: `u${randomUUID()}`, password: randomUUID(), auth: { type: "m.login.dummy" } };
  return startDevice(baseUrl, (await createClient({ baseUrl }).registerRequest(account)) as Login, {
    first: true,
  });
}

/** A DM in which the guest has joined, or for the front door, has come and gone. */
export async function openRoom(client: MatrixClient, guest: string, encrypted: boolean): Promise<Person> {
  const { room_id: room } = await client.createRoom({
    preset: Preset.PrivateChat,
    invite: [guest],
    initial_state: encrypted
      ? [{ type: "m.room.encryption", content: { algorithm: "m.megolm.v1.aes-sha2" } }]
      : [],
  });
  await until(
    `${guest} did not answer its invitation.`,
    () => client.getRoom(room)?.getMember(guest)?.membership === (guest === DOOR ? "leave" : "join"),
  );
  return { client, room };
}

export async function until(fault: string, isDone: () => boolean): Promise<void> {
  if (!(await waitUntil(isDone, PATIENCE_MS))) throw new Error(fault);
}
