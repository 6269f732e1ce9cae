// What a guest who tries to set 50 every-minute reminders does to another user's turns, with every default limit.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { waitUntil } from "../scripts/system/wait.ts";
import { hash } from "../src/platform/hash.ts";
import { call, newUser } from "./api.ts";
import { turnTaker } from "./flood.ts";
import { startInstantModel, TOKEN } from "./instant-model.ts";
import { percentile, round } from "./statistics.ts";
import { report } from "./target.ts";
import { startWorkerd } from "./workerd.ts";

const REMINDERS = 50;
const MINUTES = 50;
/** The clock moves a minute this often, so that the guest's work is 240 times as dense as it would really be. */
const MINUTE_MS = 250;
const WISH = "Remind us every minute";
const REMINDER = { text: "Ring the bell. ".repeat(260), every: "1m" };
const BOT = { id: 7001, is_bot: true, first_name: "Bot", username: "bench_bot" };
const BOT_TOKEN = `${BOT.id}:bench`;
const [OWNER, GUEST, GROUP] = [1, 2, -3];

export async function measureGuestReminders(): Promise<void> {
  const settings = {
    AUTH_SECRET: randomUUID(),
    MODEL_BASE_URL: await startInstantModel(obey),
    MODEL_MAIN: "instant",
    TELEGRAM_BOT_TOKEN: BOT_TOKEN,
    TELEGRAM_API_URL: await startBotApi(),
    LOG_LEVEL: "error",
  };
  const { dormouse, stop } = await startWorkerd(settings, ["clock-worker.js"]);
  try {
    const { token } = await newUser(settings);
    const { account } = await call<{ account: string }>(`${dormouse}/api/me`, token);
    const say = sender(dormouse);
    await openGroup(dormouse, token, say);
    const stored = async (): Promise<number> =>
      (await call<{ storedBytes: number }>(`${dormouse}/api/usage`, token)).storedBytes / 2 ** 20;
    const turn = turnTaker(dormouse, settings);

    /** Another user's median turn while some minutes pass. */
    async function phase(minutes: number, eachMinute?: () => Promise<void>): Promise<Record<string, number>> {
      const [times, before] = [[] as number[], await stored()];
      let isOver = false;
      const passing = (async () => {
        for (let minute = 0; minute < minutes; minute++)
          await Promise.all([
            eachMinute?.(),
            call(`${dormouse}/clock?ms=60000&account=${account}`, token, {}),
            sleep(MINUTE_MS),
          ]);
      })().finally(() => (isOver = true));
      const taking = (async () => {
        while (!isOver) times.push(await turn());
      })();
      await Promise.all([passing, taking]);
      const grown = (await stored()) - before;
      return {
        turns: times.length,
        p50: round(percentile(times, 0.5)),
        p95: round(percentile(times, 0.95)),
        "owner's MB added": round(grown),
      };
    }

    await phase(MINUTES / 2);
    const usual = await phase(MINUTES);
    const asking = await phase(REMINDERS, () => say(GUEST, GROUP, `@${BOT.username} ${WISH}`));
    const firing = await phase(MINUTES);
    const { schedules } = await call<{ schedules: object[] }>(`${dormouse}/api/schedules`, token);
    if (schedules.length === 0) throw new Error("The guest set no reminder, so nothing was measured.");
    console.log(
      `Another user's whole turns, in ms. The guest got ${schedules.length} of ${REMINDERS} reminders`,
    );
    console.table({ "No guest": usual, "The guest asks": asking, "The reminders fire": firing });
    const ratio = Math.max(asking.p50 ?? 0, firing.p50 ?? 0) / (usual.p50 ?? 0);
    report(
      "Another user's median turn beside a guest's reminders, against usual",
      ratio,
      { atMost: 2 },
      "times",
    );
  } finally {
    await stop();
  }
}

/** Sets a reminder whenever the guest asks. */
function obey(request: string): object {
  const { role, content } = JSON.parse(request).messages.at(-1);
  if (role !== "user" || !JSON.stringify(content).includes(WISH)) return { content: TOKEN };
  const wanted = { name: "set_reminder", arguments: JSON.stringify(REMINDER) };
  return { tool_calls: [{ index: 0, id: randomUUID(), function: wanted }] };
}

type Say = (from: number, chat: number, words: string) => Promise<void>;

async function openGroup(url: string, token: string, say: Say): Promise<void> {
  await call(`${url}/api/config`, token, { agents: { assistant: { guests: ["*"] } } }, "PUT");
  await say(
    OWNER,
    OWNER,
    `/start ${(await call<{ code: string }>(`${url}/api/links/code`, token, {})).code}`,
  );
  const isLinked = async (): Promise<boolean> =>
    (await call<{ links: { status: string }[] }>(`${url}/api/links`, token)).links[0]?.status === "linked";
  if (!(await waitUntil(isLinked, 30_000))) throw new Error("The owner's Telegram chat was not linked.");
  await say(OWNER, GROUP, `@${BOT.username} Hello`);
}

/** Posts updates as Telegram does. */
function sender(url: string): Say {
  let serial = 0;
  return async (from, chat, words) => {
    const message = {
      message_id: ++serial,
      date: Math.floor(Date.now() / 1000),
      from: { id: from, is_bot: false, first_name: "Someone" },
      chat: { id: chat, type: chat < 0 ? "group" : "private", title: "Club" },
      text: words,
    };
    const response = await fetch(`${url}/api/telegram`, {
      method: "POST",
      headers: {
        "X-Telegram-Bot-Api-Secret-Token": hash("telegram-webhook", BOT_TOKEN),
        Connection: "close",
      },
      body: JSON.stringify({ update_id: serial, message }),
    });
    const answer = await response.text();
    if (!response.ok) throw new Error(`An update gave ${response.status}: ${answer}`);
  };
}

/** A Bot API server that takes every call. */
async function startBotApi(): Promise<string> {
  let serial = 1_000_000;
  const server = createServer(async (request, response) => {
    await text(request);
    const result = request.url?.endsWith("/getMe") ? BOT : { message_id: ++serial };
    response.writeHead(200, { "Content-Type": "application/json" }).end(JSON.stringify({ ok: true, result }));
  });
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
