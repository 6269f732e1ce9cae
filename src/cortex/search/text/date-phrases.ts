// The ways in which people write a date. Days are reckoned as if the user lived in UTC.
import { foldText } from "./words.ts";

/** The first day, and the day after the last. */
export type DayRange = [from: number, to: number];

type Parts = Partial<Record<string, string>>;

interface Phrase {
  pattern: RegExp;
  read(parts: Parts, today: Date): DayRange[];
  relative: boolean;
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
/** The first month of each, in the northern hemisphere. */
const SEASONS: Partial<Record<string, number>> = { spring: 2, summer: 5, autumn: 8, fall: 8, winter: 11 };
/** A date without a year may be in any of these, counted from this one. */
const YEARS = [1, 0, -1, -2, -3, -4, -5];

const NAMED: [unit: string, offset: number, words: string][] = [
  ["day", -2, "day before yesterday|vorgestern|avant-hier|anteayer|позавчера|前天|一昨日|おととい|그저께"],
  ["day", 2, "day after tomorrow|übermorgen|послезавтра|后天|明後日"],
  [
    "day",
    -1,
    "yesterday|last night|gestern|ayer|ontem|ieri|вчера|أمس|البارحة|昨天|昨晚|昨日|きのう|어제|เมื่อวาน",
  ],
  [
    "day",
    0,
    "today|tonight|this (?:morning|afternoon|evening)|heute|aujourd'hui|hoy|hoje|oggi|сегодня|اليوم|आज|今天|今日|오늘|วันนี้",
  ],
  ["day", 1, "tomorrow|demain|amanhã|domani|завтра|غدا|明天|明日|내일|พรุ่งนี้"],
  ["week", -1, "letzte woche|semaine dernière|semana pasada|прошлой неделе|上周|上週|先週|지난 ?주"],
  ["month", -1, "letzten monat|mois dernier|mes pasado|прошлом месяце|上个月|上個月|先月|지난 ?달"],
  ["year", -1, "letztes jahr|année dernière|año pasado|прошлом году|去年|昨年|작년"],
];

const YEAR = String.raw`(?<year>(?:19|20)\d\d)`;
const MONTH =
  "(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const DAY_OF_MONTH = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const IN_YEAR = String.raw`\.?,? (?:of )?${YEAR}`;
const COUNT = String.raw`(?<count>\d{1,3}|an?|(?:a )?couple(?: of)?|(?:a )?few|${COUNTS.join("|")})`;
const UNIT = "(?<unit>day|week|month|year)s?";
const WHICH = "(?<which>last|previous|this|next)";

/** More exact patterns come first, since each removes its match from the text. */
export const DATE_PHRASES: Phrase[] = [
  absolute(String.raw`\b${YEAR}[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?!\d)`),
  absolute(`(?:${YEAR} ?[年년] ?)?(?<month>[0-9]{1,2}) ?[月월](?: ?(?<day>[0-9]{1,2}) ?[日号일])?`),
  absolute(String.raw`\b(?<day>\d\d?)[-/.](?<month>\d\d?)[-/.]${YEAR}\b`, (parts, today) => [
    ...calendar(parts, today),
    ...calendar({ ...parts, day: parts.month, month: parts.day }, today),
  ]),
  absolute(String.raw`\b${DAY_OF_MONTH}\.? (?:of )?${MONTH}(?:${IN_YEAR})?\b`),
  absolute(String.raw`\b${MONTH}\.? (?:the )?${DAY_OF_MONTH}(?:${IN_YEAR})?\b`),
  absolute(String.raw`\b${MONTH}${IN_YEAR}\b`),
  absolute(String.raw`\b${YEAR}-(?<month>\d\d)\b(?!-)`),
  absolute(
    String.raw`\b(?<season>${Object.keys(SEASONS).join("|")})${IN_YEAR}\b`,
    ({ season = "", year }) => [months(Number(year), SEASONS[season] ?? 0, 3)],
  ),
  relative(String.raw`\blast ${MONTH}\b`, ({ month = "" }, today) => [latest(today, parseMonth(month), 1)]),
  relative(String.raw`\blast (?<season>${Object.keys(SEASONS).join("|")})\b`, ({ season = "" }, today) => [
    latest(today, SEASONS[season] ?? 0, 3),
  ]),
  // Alone, "may" and "march" are verbs and "April" is a name.
  absolute(String.raw`(?:\b(?:in|during|of|early|mid|late|this)[ -]|^(?=\w+\W*$))${MONTH}\b(?!'s)`),
  absolute(String.raw`(?:\b(?:in|during|of) |^(?=\d+\W*$))${YEAR}\b`),
  absolute(`${YEAR} ?[年년]`),
  relative(String.raw`\b${COUNT} ${UNIT} (?:ago|back)\b`, ({ count = "", unit = "" }, today) => {
    const slack = count.includes("few") ? 1 : 0;
    const offset = -parseCount(count);
    return [[span(today, unit, offset - slack)[0], span(today, unit, offset + slack)[1]]];
  }),
  relative(
    String.raw`\b(?:past|the last|last(?= \S+ \w+s\b))(?: ${COUNT})? ${UNIT}\b(?! of)`,
    ({ count = "one", unit = "" }, today) => {
      const days = parseCount(count) * ({ week: 7, month: 31, year: 365 }[unit] ?? 1);
      return [[daysFrom(today, -days), daysFrom(today, 1)]];
    },
  ),
  relative(
    String.raw`\b${WHICH} (?<unit>week|month|year)\b(?! of| before)`,
    ({ which, unit = "" }, today) => [span(today, unit, which === "this" ? 0 : which === "next" ? 1 : -1)],
  ),
  relative(
    String.raw`\b(?:${WHICH} |(?:on|over|at) (?:the )?|^)(?<name>weekend|${WEEKDAYS.join("|")})\b(?! before)`,
    weekday,
  ),
  relative(
    NAMED.map(
      ([, , words], n) => `(?<n${n}>${foldText(words).split("|").map(standingAlone).join("|")})`,
    ).join("|"),
    (parts, today) =>
      NAMED.flatMap(([unit, offset], n) => (parts[`n${n}`] ? [span(today, unit, offset)] : [])),
  ),
];

function absolute(source: string, read: Phrase["read"] = calendar): Phrase {
  return { pattern: new RegExp(source, "g"), read, relative: false };
}

function relative(source: string, read: Phrase["read"]): Phrase {
  return { pattern: new RegExp(source, "g"), read, relative: true };
}

function standingAlone(word: string): string {
  const letter = "[a-zа-я\u0621-\u064a\u0900-\u0963]";
  return new RegExp(letter).test(word) ? `(?<!${letter})${word}(?!${letter})` : word;
}

function calendar({ year, month, day }: Parts, today: Date): DayRange[] {
  const years = year ? [Number(year)] : YEARS.map((offset) => today.getUTCFullYear() + offset);
  return years.flatMap((each): DayRange[] => {
    if (!month) return [months(each, 0, 12)];
    const first = new Date(Date.UTC(each, parseMonth(month), Number(day ?? 1)));
    if (first.getUTCMonth() !== parseMonth(month)) return [];
    return [span(first, day ? "day" : "month", 0)];
  });
}

/** Without "last" or "next" it may be the one before or the one to come. */
function weekday({ which, name = "" }: Parts, today: Date): DayRange[] {
  const [first, length] = name === "weekend" ? [5, 2] : [WEEKDAYS.indexOf(name), 1];
  const since = (daysSinceMonday(today) - first + 7) % 7;
  const last = since < length ? -since - 7 : -since;
  const starts =
    which === "next" ? [7 - since] : which === "last" || which === "previous" ? [last] : [last, last + 7];
  return starts.map((start) => [daysFrom(today, start), daysFrom(today, start + length)]);
}

/** The calendar day, week, month or year that is so many from today's. */
function span(today: Date, unit: string, offset: number): DayRange {
  if (unit === "year") return months(today.getUTCFullYear() + offset, 0, 12);
  if (unit === "month") return months(today.getUTCFullYear(), today.getUTCMonth() + offset, 1);
  const [first, length] = unit === "week" ? [offset * 7 - daysSinceMonday(today), 7] : [offset, 1];
  return [daysFrom(today, first), daysFrom(today, first + length)];
}

/** The latest occurrence of these months that has already ended. */
function latest(today: Date, first: number, length: number): DayRange {
  const yearsBack = Math.ceil((first + length - today.getUTCMonth()) / 12);
  return months(today.getUTCFullYear() - yearsBack, first, length);
}

function months(year: number, first: number, length: number): DayRange {
  return [Date.UTC(year, first), Date.UTC(year, first + length)];
}

function daysFrom(today: Date, days: number): number {
  return Date.UTC(today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate() + days);
}

function daysSinceMonday(today: Date): number {
  return (today.getUTCDay() + 6) % 7;
}

function parseMonth(month: string): number {
  return /\d/.test(month) ? Number(month) - 1 : MONTHS.indexOf(month.slice(0, 3));
}

function parseCount(count: string): number {
  if (/\d/.test(count)) return Number(count);
  return count.includes("few") ? 3 : count.includes("couple") ? 2 : Math.max(1, COUNTS.indexOf(count));
}
