import { expect, test } from "vitest";
import { datesIn, isInPeriods } from "../../src/cortex/search/text/dates.ts";
import { foldText } from "../../src/cortex/search/text/words.ts";

/** A Wednesday. */
const NOW = Date.parse("2025-06-18T12:00Z");

const day = (time) => new Date(time).toISOString().slice(0, 10);
const periodsOf = (text, zone, now = NOW) => datesIn(foldText(text), now, zone).periods;
const daysOf = (...args) =>
  periodsOf(...args).map(({ firstDay, dayAfter }) => `${day(firstDay)} ${day(dayAfter - 1)}`);

test.each([
  "2023-05-18",
  "2023-05-18T10:00",
  "18 May 2023",
  "the 18th of May, 2023",
  "May 18, 2023",
  "18.05.2023",
  "5/18/2023",
  "2023年5月18日",
  "２０２３年５月１８日",
  "2023년 5월 18일",
])("%s is that day", (text) => {
  expect(daysOf(`what about ${text}?`)).toEqual(["2023-05-18 2023-05-18"]);
});

test.each([
  ["in Sept. 2023", "2023-09-01 2023-09-30"],
  ["during 2022", "2022-01-01 2022-12-31"],
  ["winter 2023", "2023-12-01 2024-02-29"],
  ["yesterday", "2025-06-17 2025-06-17"],
  ["the day before yesterday", "2025-06-16 2025-06-16"],
  ["我昨天说了什么", "2025-06-17 2025-06-17"],
  ["어제 뭐 했지", "2025-06-17 2025-06-17"],
  ["что было позавчера", "2025-06-16 2025-06-16"],
  ["three days ago", "2025-06-15 2025-06-15"],
  ["a couple of weeks ago", "2025-06-02 2025-06-08"],
  ["last week", "2025-06-09 2025-06-15"],
  ["in the last 3 days", "2025-06-15 2025-06-18"],
  ["last month", "2025-05-01 2025-05-31"],
  ["next year", "2026-01-01 2026-12-31"],
  ["last Wednesday", "2025-06-11 2025-06-11"],
  ["last weekend", "2025-06-14 2025-06-15"],
  ["last June", "2024-06-01 2024-06-30"],
  ["last May", "2025-05-01 2025-05-31"],
  ["last summer", "2024-06-01 2024-08-31"],
])("%s is %s", (text, days) => {
  expect(daysOf(text)).toEqual([days]);
});

test("what can be read in several ways is all of them", () => {
  expect(daysOf("3/4/2024")).toEqual(["2024-04-03 2024-04-03", "2024-03-04 2024-03-04"]);
  expect(daysOf("on Monday")).toEqual(["2025-06-16 2025-06-16", "2025-06-23 2025-06-23"]);
  expect(daysOf("on 8 May")).toEqual(
    expect.arrayContaining(["2025-05-08 2025-05-08", "2022-05-08 2022-05-08"]),
  );
});

test.each([
  "may I march on",
  "April's birthday",
  "2023-02-30",
  "port 2024",
  "version 1.2.3",
  "a prayer",
  "завтрак",
])("%s names no date", (text) => {
  expect(daysOf(text)).toEqual([]);
});

test("days are the user's own, also when the clocks change", () => {
  expect(daysOf("today", "Pacific/Auckland")).toEqual(["2025-06-19 2025-06-19"]);
  const periods = periodsOf("30 March 2025", "Europe/Berlin");
  const within = (time) => isInPeriods(Date.parse(time), periods);
  expect(
    ["03-29T22:59", "03-29T23:00", "03-30T21:59", "03-30T22:00"].map((t) => within(`2025-${t}Z`)),
  ).toEqual([false, true, true, false]);
  expect(isInPeriods(Date.parse("2025-03-30"), periodsOf("30 March 2025", "America/Denver"))).toBe(true);
});

test("a text full of dates, or a span of centuries, stays cheap to look up", () => {
  expect(periodsOf("2023-05-18 ".repeat(300)).length).toBeLessThan(20);
  expect(periodsOf("the past 999 years")).toEqual([]);
});
