// Triggers on a clock that the test moves, and on a channel that it can take away.
import * as fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { roomScope } from "../../src/actor/audience/audience.ts";
import { applyConfig } from "../../src/actor/config/config.ts";
import { receive } from "../../src/actor/inbox/inbox.ts";
import { Undeliverable } from "../../src/actor/interfaces/channel.ts";
import { readJobHistory } from "../../src/actor/triggers/history.ts";
import { model, newUser } from "../support/actor.ts";
import { extras } from "../support/worker.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];

afterEach(() => vi.useRealTimers());

const query = (user, sql) => user.inside(({ db }) => db.$client.sql.exec(sql).toArray());
const remind = (user, fields) =>
  user.ok("POST", "/api/schedules", { kind: "reminder", text: "x", ...fields });
const nextDue = async (user) => (await query(user, "SELECT min(due) AS due FROM agenda"))[0].due;

/** Rings the alarm at a time of the test's choosing. */
function wakeAt(user, time) {
  vi.setSystemTime(time);
  return user.inside(({ agenda }) => agenda.onAlarm());
}

async function sleepUntil(user, end) {
  for (let due = await nextDue(user); due !== null && due <= end; due = await nextDue(user))
    await wakeAt(user, Math.max(due, Date.now()));
  vi.setSystemTime(end);
}

test.each([
  ["by default", undefined],
  ["with a heartbeat and an empty checklist", { heartbeat: true }],
])("an idle account has no alarm and calls no model in 30 days, %s", async (_, config) => {
  const user = await newUser();
  await user.ask("hello");
  if (config) await user.ok("PUT", "/api/config", config);
  await expect.poll(user.alarm).toBeNull();
  const calls = () => model.requests().length + model.cheap.requests().length;
  const before = calls();
  await wakeAt(user, Date.now() + 30 * DAY);
  expect([await user.alarm(), await nextDue(user), calls()]).toEqual([null, null, before]);
});

test("200 wakes double no schedule, and the rows that an alarm reads stay flat", async () => {
  const user = await newUser();
  const config = { schedules: { hourly: { kind: "reminder", text: "x", every: "1h" } } };
  await user.ok("PUT", "/api/config", config);
  const reads = [];
  for (let wake = 0; wake < 200; wake++) {
    if (wake % 20 === 0) await user.crash();
    const due = await nextDue(user);
    if (wake % 20 === 10) reads.push((await user.rowsOf(() => wakeAt(user, due))).read);
    else await wakeAt(user, due);
  }
  const counts = await query(
    user,
    ["schedules", "agenda", "job_runs", "messages"]
      .map((table) => `SELECT count(*) AS n FROM ${table}`)
      .join(" UNION ALL "),
  );
  expect(counts.map(({ n }) => n)).toEqual([1, 1, 20, 200]);
  expect(reads.at(-1)).toBeLessThanOrEqual(reads[1]);
}, 180_000);

describe("across time zones and their changes", () => {
  const ZONES =
    "Europe/Berlin America/New_York America/Santiago America/Nuuk America/Havana Australia/Lord_Howe Pacific/Chatham Africa/Cairo Antarctica/Troll".split(
      " ",
    );
  const clockOf = (time, zone) => Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(zone);

  /** Walks the clock, with no cron library: a time of day is due when the clock first reaches or passes it. */
  function expectedTimes({ zone, hours, minute }, start, end) {
    const times = [];
    const wall = (time) => time + clockOf(time, zone).offsetNanoseconds / 1e6;
    const isWanted = (time) =>
      new Date(time).getUTCMinutes() === minute && (!hours || hours.includes(new Date(time).getUTCHours()));
    let reached = wall(start);
    for (let time = start + 15 * MINUTE; time <= end; time += 15 * MINUTE) {
      let due = !hours && isWanted(wall(time));
      while (hours && reached < wall(time)) {
        reached += 15 * MINUTE;
        due ||= isWanted(reached);
      }
      if (due) times.push(time);
    }
    return times;
  }

  test("no firing is lost or doubled, whenever the object wakes or crashes", async () => {
    const cases = fc.record({
      zone: fc.constantFrom(...ZONES),
      month: fc.constantFrom(0, 6),
      hours: fc.option(fc.subarray([0, 1, 2, 3, 23], { minLength: 1 }), { freq: 4 }),
      minute: fc.constantFrom(0, 15, 30, 45),
      delays: fc.array(fc.constantFrom(-1, 0, 999, 14 * MINUTE, 5 * HOUR), { minLength: 1, maxLength: 3 }),
    });
    const examples = [
      [{ zone: "America/Nuuk", month: 0, hours: [23], minute: 30, delays: [0] }],
      ...[0, 6].map((month) => [{ zone: "Europe/Berlin", month, hours: [2], minute: 30, delays: [0] }]),
    ];
    const holds = async ({ month, delays, ...pattern }) => {
      const { zone, hours, minute } = pattern;
      const change = clockOf(Date.UTC(2031, month), zone).getTimeZoneTransition("next").epochMilliseconds;
      const span = hours ? 26 * HOUR : 4 * HOUR;
      const [start, end] = [change - span, change + span];
      const expected = expectedTimes(pattern, start, end + 2 * DAY);
      const user = await newUser();
      vi.setSystemTime(start);
      const job = { kind: "reminder", text: "x", cron: `${minute} ${hours ?? "*"} * * *`, timezone: zone };
      await user.inside((actor) => applyConfig(actor, { schedules: { job } }));

      const fired = [];
      for (let turn = 0; expected[0] <= end; turn++) {
        expect(await nextDue(user)).toBe(expected[0]);
        const woken = expected[0] + delays[turn % delays.length];
        if (woken < expected[0]) await wakeAt(user, woken);
        await wakeAt(user, Math.max(woken, expected[0]));
        if (turn === 1) await user.crash();
        await wakeAt(user, Date.now());
        fired.unshift({ due: new Date(expected[0]).toISOString(), late: woken - expected[0] > MINUTE });
        while (expected[0] <= Date.now()) expected.shift();
      }
      expect(await user.inside((actor) => readJobHistory(actor, "schedule:job"))).toMatchObject(fired);
      expect(await query(user, "SELECT text FROM messages")).toHaveLength(fired.length);
      vi.useRealTimers();
    };
    await fc.assert(fc.asyncProperty(cases, holds), {
      seed: 2031,
      numRuns: 40,
      examples,
      endOnFailure: true,
    });
  }, 180_000);
});

test("the heartbeat keeps to its hours over midnight, and to its cool-down after a message and after a report", async () => {
  const user = await newUser();
  const day = Date.UTC(2031, 0, 1);
  const beats = [];
  model.on("night watch$", () => {
    beats.push(new Date(Date.now() + 9 * HOUR).toISOString().slice(11, 16));
    return [beats.length === 2 ? "Something stirs." : "NO_REPLY"];
  });
  await user.use("file_write", { path: "HEARTBEAT.md", content: "night watch" }, "main");
  await query(user, `UPDATE messages SET at = ${day + 13 * HOUR - 10 * MINUTE}`);
  const heartbeat = {
    enabled: true,
    every: "30m",
    cooldown: "50m",
    active_hours: "22:00-01:30",
    timezone: "Asia/Tokyo",
  };
  vi.setSystemTime(day);
  await user.inside((actor) => applyConfig(actor, { heartbeat }));
  await sleepUntil(user, day + DAY + 13 * HOUR);
  expect(beats).toEqual(["22:40", "23:10", "00:00", "00:30", "01:00", "22:00"]);
});

describe("in rooms", () => {
  const rooms = new Map();
  extras.channels.push({
    name: "room",
    async audience(_actor, { room }) {
      if (rooms.get(room).gone) throw new Undeliverable("The room is gone.");
      return { private: !rooms.get(room).shared };
    },
    transport: {
      split: (text) => [text],
      async send({ conversation: { room } }, { id, text }) {
        if (rooms.get(room).muted) throw new Undeliverable("Nobody may write here.");
        rooms.get(room).sent.push(text);
        return id;
      },
      // A reply that is streamed is the last one sent.
      async edit({ conversation: { room } }, _handle, { text }) {
        rooms.get(room).sent.splice(-1, 1, text);
      },
      async retract() {},
    },
  });

  function roomOf(user, state = {}) {
    const name = crypto.randomUUID();
    const address = { channel: "room", name, room: name };
    const room = {
      ...state,
      sent: [],
      async ask(text) {
        const message = { id: crypto.randomUUID(), text, scope: room.shared ? roomScope(address) : "owner" };
        await user.outcome((await user.inside((actor) => receive(actor, address, message))).run);
        await expect.poll(() => query(user, "SELECT id FROM outbox")).toEqual([]);
        return room.sent.at(-1);
      },
    };
    rooms.set(name, room);
    return room;
  }

  test.each(["gone", "shared", "muted"])(
    "output for a room that is %s goes to another private one",
    async (fate) => {
      const user = await newUser();
      const [other, group, home] = [roomOf(user), roomOf(user, { shared: true }), roomOf(user)];
      await other.ask("hello");
      await group.ask("hello");
      const [id] = /s_\w+/.exec(await home.ask("/cron task every 1d | the secret report"));
      home[fate] = true;
      await user.ok("POST", `/api/schedules/${id}/run`);
      await expect.poll(() => other.sent[1]).toMatch(/the secret report\n\n\(This was meant for another/);
      await other.ask("what was that?");
      expect(model.requests("what was that?").at(-1).prompt).toContain(id);

      other.muted = true;
      await user.ok("POST", `/api/schedules/${id}/run`);
      await expect
        .poll(() => user.transcript().catch(() => []))
        .toEqual([expect.stringContaining("secret report")]);
      expect([home.sent.length, group.sent.length]).toEqual([1, 1]);
    },
  );

  test("a shared one has its own reminders, and neither sees nor reaches any others", async () => {
    const user = await newUser();
    const [here, elsewhere] = [roomOf(user, { shared: true }), roomOf(user, { shared: true })];
    const mine = await remind(user, { text: "private errand", every: "1d" });
    await elsewhere.ask("/cron remind in 1h | their lunch");
    const [id] = /s_\w+/.exec(await here.ask('use set_reminder {"text":"our stand-up","cron":"0 9 * * *"}'));
    const manage = (input) => `use schedule_manage ${JSON.stringify(input)}`;

    for (const listing of [await here.ask("/cron"), await here.ask(manage({ action: "list" }))]) {
      expect(listing).toContain("our stand-up");
      expect(listing).not.toMatch(/errand|lunch/);
    }
    expect(await here.ask(`/cron show ${mine.id}`)).toContain("no schedule");
    expect(await here.ask(manage({ action: "delete", id: mine.id }))).toContain("no schedule");
    expect(await here.ask("/cron task every 1d | x")).toContain("no tasks");
    expect(await here.ask("/cron remind every 5s | x")).toContain("once a minute");
    expect((await user.ask(manage({ action: "change", id, text: "a secret" }))).text).toContain(
      "only from there",
    );
    await user.ok("POST", `/api/schedules/${id}/run`);
    await expect.poll(() => here.sent.at(-1)).toBe("our stand-up");
  });
});
