import { BARE, DORMOUSE, THINK } from "./contenders.ts";
import { percentile, round } from "./statistics.ts";
import { report, type Target } from "./target.ts";

/** For each round, the samples of each contender by its name. */
export type Rounds = Record<string, number[]>[];

export interface Summary {
  p50: number;
  p99: number;
  /** The lowest and the highest p50 of a round. */
  spread: [number, number];
}

export interface Comparison {
  title: string;
  unit: string;
  /** For Dormouse's p50 over Think's. */
  target: Target;
  ratio: number;
  summaries: Record<string, Summary>;
}

/** Prints each contender's figures, and the ratio of Dormouse to Think beside its target. */
export function compare(measure: Pick<Comparison, "title" | "unit" | "target">, rounds: Rounds): Comparison {
  const summaries = summarise(rounds);
  console.log(`${measure.title}, in ${measure.unit}`);
  printSummaries(summaries);
  const { ratio, text } = computeRatio(rounds, DORMOUSE, THINK);
  report(measure.title, ratio, measure.target, `times Think (${text})`);
  const floor = computeRatio(rounds, DORMOUSE, BARE);
  console.log(`That is ${round(floor.ratio)} times the bare object (${floor.text})`);
  return { ...measure, ratio, summaries };
}

export function summarise(rounds: Rounds): Record<string, Summary> {
  const summaryOf = (name: string): Summary => {
    const each = rounds.map((samples) => samples[name] ?? []);
    const spread = computeRange(each.map((samples) => percentile(samples, 0.5)));
    return { p50: percentile(each.flat(), 0.5), p99: percentile(each.flat(), 0.99), spread };
  };
  return Object.fromEntries(Object.keys(rounds[0] ?? {}).map((name) => [name, summaryOf(name)]));
}

export function printSummaries(summaries: Record<string, Summary>): void {
  const rows = Object.entries(summaries).map(([name, { p50, p99, spread }]) => [
    name,
    {
      p50: round(p50, 1),
      p99: round(p99, 1),
      "p50 by round": spread.map((end) => round(end, 1)).join(" to "),
    },
  ]);
  console.table(Object.fromEntries(rows));
}

/** The median over the rounds of the ratio of two p50s, which a change in the machine's load moves least. */
export function computeRatio(rounds: Rounds, over: string, under: string): { ratio: number; text: string } {
  const ratios = rounds.map(
    (samples) => percentile(samples[over] ?? [], 0.5) / percentile(samples[under] ?? [], 0.5),
  );
  const [least, most] = computeRange(ratios);
  return { ratio: percentile(ratios, 0.5), text: `${round(least)} to ${round(most)} by round` };
}

function computeRange(values: number[]): [number, number] {
  return [Math.min(...values), Math.max(...values)];
}
