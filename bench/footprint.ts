// What each thing that a user does uses up, of all that Cloudflare bills.
import { setTimeout } from "node:timers/promises";
import { call } from "./api.ts";
import { buildPast, type Chat, withStage } from "./contenders.ts";
import type { Delta, Script } from "./instant-model.ts";
import { DOOR, openRoom, signUp, withMatrix } from "./matrix.ts";
import { EVICTION_MS, METERED, type Reading, readAtRest, readMeter, rowsWritten } from "./meter.ts";
import { sum } from "./statistics.ts";
import { newWriter } from "./synthetic.ts";
import type { Workerd } from "./workerd.ts";

export interface Footprint {
  workerRequests: number;
  /** With alarms. */
  objectRequests: number;
  /** Of an Actor or a Room that cannot hibernate. */
  seconds: number;
  rowsRead: number;
  rowsWritten: number;
  /** Those of the object requests that go to Accounts. */
  reports: number;
  /** In the homeserver's queue. */
  events: number;
}

export interface Storage {
  empty: number;
  turn: number;
  toolTurn: number;
}

/** An object is billed while it waits for the model, so here the model takes about as long as a real one. */
const MODEL_MS = { answer: 8000, tool: 2000, "write-back": 2000 };
const PIECE_MS = 200;
/** Signs of work that are closer than this count as one stretch, which takes in the timers between them. */
const STRETCH_MS = 1000;
/** The index merges at every fourth segment, which is every third turn. */
const USERS = 3;
const STORED_TURNS = 150;

const writer = newWriter();
const remember: Script["tool"] = () => ({ name: "remember", input: { statement: writer.message() } });

export function measureTurn(): Promise<Footprint> {
  return measureTurns({});
}

export function measureToolTurn(): Promise<Footprint> {
  return measureTurns({ tool: remember });
}

/** One delivery of a daily reminder. */
export function measureReminder(): Promise<Footprint> {
  return withStage({ extras: METERED }, async ({ user, workerd }) => {
    const { token } = await user(buildPast(100));
    await readAtRest(workerd);
    const reminder = {
      kind: "reminder",
      text: "Stretch",
      every: "1d",
      at: new Date(Date.now() + EVICTION_MS + 2000),
    };
    await call(`${workerd.dormouse}/api/schedules`, token, reminder);
    await setTimeout(STRETCH_MS);
    await readMeter(workerd);
    return computeFootprint(await readAtRest(workerd), [], 1);
  });
}

/** A plain turn in an unencrypted DM through Synapse, with the drafts that it shows as it streams. */
export async function measureMatrixTurn(): Promise<Footprint> {
  const model = slowModel({});
  return withMatrix({ extras: METERED, script: model.script }, async ({ synapse, workerd, clients }) => {
    const client = await signUp(synapse.url);
    clients.push(client);
    const { room } = await openRoom(client, DOOR, false);
    const say = async (): Promise<void> => {
      await client.sendTextMessage(room, writer.message());
      await setTimeout(STRETCH_MS);
    };
    await say();
    return measureSlowly(workerd, model, 1, say);
  });
}

/** In bytes. A database grows by whole pages, so a turn's share is the mean of many. */
export async function measureStorage(): Promise<Storage> {
  const growth = (script: Script): Promise<{ empty: number; turn: number }> =>
    withStage({ extras: METERED, script: { ...script, reply: writer.reply } }, async ({ user, workerd }) => {
      const { say } = await user();
      const bytesAfter = async (turns: number): Promise<number> => {
        for (let turn = 0; turn < turns; turn++) await say(writer.message());
        const { objects } = await readAtRest(workerd);
        return sum(objects.filter(({ kind }) => kind === "Actor").map(({ bytes }) => bytes));
      };
      const empty = await bytesAfter(1);
      return { empty, turn: ((await bytesAfter(STORED_TURNS)) - empty) / STORED_TURNS };
    });
  const [plain, withTool] = await Promise.all([growth({}), growth({ tool: remember })]);
  return { ...plain, toolTurn: withTool.turn };
}

function measureTurns(script: Script): Promise<Footprint> {
  const act = ({ say }: Chat): Promise<number> => say(writer.message());
  const model = slowModel(script);
  return withStage({ extras: METERED, script: model.script }, async ({ user, workerd }) => {
    const users = await Promise.all(Array.from({ length: USERS }, () => user(buildPast(2000, 20))));
    // Each stands at another point of the cycle in which FTS5 merges its segments, and past the merge of its import.
    for (const [position, each] of users.entries())
      for (let n = 0; n <= USERS + position; n++) await act(each);
    return measureSlowly(workerd, model, USERS, () => Promise.all(users.map(act)));
  });
}

interface SlowModel {
  script: Script;
  /** From here on it takes its time. Returns the list to which it adds the moment of each piece that it sends. */
  slowDown(): number[];
}

function slowModel(script: Script): SlowModel {
  let moments: number[] | undefined;
  async function* spread(delta: Delta, ms: number): AsyncIterable<Delta> {
    const pieces = ms / PIECE_MS;
    const { content = "" } = delta;
    const at = (piece: number): number => Math.round((content.length * piece) / pieces);
    for (let piece = 0; piece < pieces; piece++) {
      await setTimeout(PIECE_MS);
      moments?.push(Date.now());
      if (content) yield { content: content.slice(at(piece), at(piece + 1)) };
    }
    if (!content) yield delta;
  }
  return {
    script: {
      ...script,
      reply: writer.reply,
      pace: (delta, call) => moments && spread(delta, MODEL_MS[call]),
    },
    slowDown: () => (moments = []),
  };
}

/** Lets the objects be evicted first, as they are between most of a person's messages. */
async function measureSlowly(
  workerd: Workerd,
  model: SlowModel,
  users: number,
  act: () => Promise<unknown>,
): Promise<Footprint> {
  await readAtRest(workerd);
  await setTimeout(EVICTION_MS);
  const streaming = model.slowDown();
  await act();
  return computeFootprint(await readAtRest(workerd), streaming, users);
}

function computeFootprint(
  { requests, events, objects }: Reading,
  streaming: number[],
  users: number,
): Footprint {
  const own = objects.filter(({ kind }) => kind !== "Accounts");
  const awakeMs = own.map(({ kind, moments }) =>
    computeStretch(kind === "Actor" ? [...moments, ...streaming] : moments),
  );
  return {
    workerRequests: requests / users,
    objectRequests: sum(objects.map((object) => object.requests + object.alarms)) / users,
    seconds: sum(awakeMs) / 1000 / users,
    rowsRead: sum(objects.map(({ read }) => read)) / users,
    rowsWritten: rowsWritten(objects) / users,
    reports: sum(objects.map((object) => (object.kind === "Accounts" ? object.requests : 0))) / users,
    events: events / users,
  };
}

function computeStretch(moments: number[]): number {
  const gaps = moments.toSorted((a, b) => a - b).map((at, n, sorted) => at - (sorted[n - 1] ?? at));
  return sum(gaps.filter((gap) => gap < STRETCH_MS));
}
