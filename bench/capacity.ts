// What the two places that all users share can take.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { accountId } from "../src/actor/account/identity.ts";
import { call } from "./api.ts";
import { percentile } from "./statistics.ts";
import { startWorkerd } from "./workerd.ts";

const ACCOUNTS = 3000;
/** Synapse has one transaction in flight for an appservice, of at most this many events. */
export const EVENTS_PER_TRANSACTION = 100;
const TRANSACTIONS = 15;

export async function measureAccounts(): Promise<{ reportsPerSecond: number; bytesPerDay: number }> {
  const workerd = await startWorkerd({ AUTH_SECRET: randomUUID() }, ["reporting-worker.js"]);
  const accounts = Array.from({ length: ACCOUNTS }, (_, n) => accountId("dormouse", `${n}`));
  const reportOn = (day: string): Promise<{ bytes: number }> =>
    call(`${workerd.dormouse}/reports`, "", { accounts, day });
  try {
    const first = await reportOn("2030-01-01");
    const second = await reportOn("2030-01-02");
    const start = performance.now();
    await reportOn("2030-01-02");
    return {
      reportsPerSecond: (1000 * ACCOUNTS) / (performance.now() - start),
      bytesPerDay: (second.bytes - first.bytes) / ACCOUNTS,
    };
  } finally {
    await workerd.stop();
  }
}

/**
 * The ms until a transaction is acknowledged, with a message for one room and with one for each of a hundred.
 * The homeserver never answers, which keeps the work that follows the acknowledgement out of the time.
 */
export async function measureIntake(): Promise<{ one: number; full: number }> {
  const homeserver = createServer().listen(0, "127.0.0.1");
  await once(homeserver, "listening");
  const settings = {
    AUTH_SECRET: randomUUID(),
    MATRIX_HOMESERVER_URL: `http://127.0.0.1:${(homeserver.address() as AddressInfo).port}`,
    MATRIX_SERVER_NAME: "localhost",
    MATRIX_AS_TOKEN: randomUUID(),
    MATRIX_HS_TOKEN: randomUUID(),
  };
  const workerd = await startWorkerd(settings);
  const timeFor = async (rooms: number): Promise<number> => {
    const times: number[] = [];
    while (times.length < TRANSACTIONS) {
      const events = Array.from({ length: rooms }, (_, room) => messageIn(room));
      const url = `${workerd.dormouse}/_matrix/app/v1/transactions/${randomUUID()}`;
      const start = performance.now();
      await call(url, settings.MATRIX_HS_TOKEN, { events }, "PUT");
      times.push(performance.now() - start);
    }
    return percentile(times, 0.5);
  };
  try {
    return { full: await timeFor(EVENTS_PER_TRANSACTION), one: await timeFor(1) };
  } finally {
    await workerd.stop();
    homeserver.close();
  }
}

function messageIn(room: number): object {
  return {
    type: "m.room.message",
    event_id: `$${randomUUID()}`,
    room_id: `!${room}:localhost`,
    sender: `@user${room}:localhost`,
    origin_server_ts: Date.now(),
    content: { msgtype: "m.text", body: "When should I water the garden?" },
  };
}
