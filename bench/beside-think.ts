import { writeFileSync } from "node:fs";
import { drawChart } from "./chart.ts";
import { measureEvicted, measureNewUser, measureWarm } from "./first-token.ts";
import { measureThroughput } from "./throughput.ts";

const CHART = "docs/contributing/benchmarks.svg";

/** The four comparisons with Think, and the chart of them. */
export async function measureBesideThink(): Promise<void> {
  const comparisons = [
    await measureWarm(),
    await measureNewUser(),
    await measureEvicted(),
    await measureThroughput(),
  ];
  writeFileSync(CHART, drawChart(comparisons));
  console.log(`Drew ${CHART}`);
}
