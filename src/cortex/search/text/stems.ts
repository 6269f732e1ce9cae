import { stem as englishStem } from "porter2";

/** English forms that no suffix rule reaches. People ask "when did I buy" about "I bought". */
const IRREGULAR = new Map(
  `be been|become became|begin began begun|break broke broken|bring brought|build built|buy bought|catch caught
  |child children|choose chose chosen|come came|draw drew drawn|drink drank|drive drove driven|eat ate eaten
  |fall fell fallen|feed fed|feel felt|fight fought|find found|fly flew flown|foot feet|forget forgot forgotten
  |get got gotten|give gave given|go went gone goes|grow grew grown|hear heard|hide hid hidden|hold held|keep kept
  |know knew known|lead led|learn learnt|lend lent|lose lost|make made|man men|mean meant|meet met|mouse mice
  |pay paid|ride rode ridden|run ran|say said|see saw seen|sell sold|send sent|shoot shot|sing sang sung|sit sat
  |sleep slept|speak spoke spoken|spend spent|stand stood|steal stole stolen|swim swam|take took taken|teach taught
  |tell told|think thought|throw threw thrown|tooth teeth|wake woke|wear wore worn|wife wives|win won|woman women
  |write wrote written`
    .split("|")
    .flatMap((group) => {
      const [base = "", ...forms] = group.trim().split(" ");
      return forms.map((form): [string, string] => [form, base]);
    }),
);

/** Only the commonest endings, and Arabic's attached articles. The groups keep a stem from getting too short. */
const AFFIXES: [script: RegExp, ...affixes: RegExp[]][] = [
  [
    /^\p{sc=Cyrillic}/u,
    /^(.{3,}?)(?:[ая]ми|[ое]го|[ое]му|[иы]ми|[аеиоуыя]ть|[аеия]л[аио]?|[еи]шь|[аеиоуыэюяі]{1,2}|[аеиоыя][мх]|[ое]в|ь[еюя]?)$/u,
  ],
  [/^\p{sc=Greek}/u, /^(.{3,}?)(?:ουσ|ων|[αεηιου]{1,2}σ?)$/u],
  [/^\p{sc=Arabic}/u, /^(?:[وبكف]?ال|لل)(.{2,})$/u, /^(.{2,}?)(?:ت?(?:ها|هم|نا|ي|ك|ه)|ات|ون|ين|ان)$/u],
  [/^\p{sc=Devanagari}/u, /^(.{2,}?)(?:ि?य?(?:ों|ां)|ें|[ािीेो])$/u],
];

/** What the inflections of a folded word have in common. */
export function stem(word: string): string {
  if (/^[a-z]+$/.test(word)) return englishStem(IRREGULAR.get(word) ?? word);
  const [, ...affixes] = AFFIXES.find(([script]) => script.test(word)) ?? [];
  return affixes.reduce((rest: string, affix) => rest.replace(affix, "$1"), word);
}
