// Draws comparisons as an SVG: a panel of bars for each, on a scale of its own that starts at zero.
import type { Comparison, Summary } from "./comparison.ts";
import { BARE, DORMOUSE, THINK } from "./contenders.ts";
import { round } from "./statistics.ts";
import { wordsFor } from "./target.ts";

const PANEL = { width: 420, height: 150 };
const COLUMNS = 2;
const MARGIN = 20;
const BARS = { left: 132, width: 250, top: 52, height: 18, step: 26 };
const COLOURS = { [DORMOUSE]: "#b4571f", [THINK]: "#5b7fa6", [BARE]: "#b9b4ac" };
const LEGEND =
  "Bars are medians, and each line spans the medians of the rounds. One workerd, and a model that takes no time.";

export function drawChart(comparisons: readonly Comparison[]): string {
  const width = COLUMNS * PANEL.width + MARGIN;
  const height = Math.ceil(comparisons.length / COLUMNS) * PANEL.height + 2 * MARGIN;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#26221d">
<title>Dormouse beside Think and a bare Durable Object</title>
<rect width="${width}" height="${height}" rx="8" fill="#fff"/>
${comparisons.map(renderPanel).join("\n")}
<text x="${MARGIN}" y="${height - MARGIN}" font-size="12" fill="#6b645b">${LEGEND}</text>
</svg>
`;
}

function renderPanel({ title, unit, target, ratio, summaries }: Comparison, position: number): string {
  const x = MARGIN + (position % COLUMNS) * PANEL.width;
  const y = MARGIN + Math.floor(position / COLUMNS) * PANEL.height;
  const bars = Object.entries(COLOURS).map(([name, colour]) => ({
    name,
    colour,
    ...(summaries[name] as Summary),
  }));
  const longest = Math.max(...bars.map(({ spread }) => spread[1]));
  const xOf = (value: number): number => round(BARS.left + (BARS.width * value) / longest, 1);
  const rows = bars.map(({ name, colour, p50, spread: [least, most] }, row) => {
    const top = BARS.top + row * BARS.step;
    return `<text y="${top + 14}">${name}</text>
<rect x="${BARS.left}" y="${top}" width="${round(xOf(p50) - BARS.left, 1)}" height="${BARS.height}" fill="${colour}"/>
<path d="M${xOf(least)} ${top + BARS.height / 2}H${xOf(most)}" stroke="#26221d" stroke-width="1.5"/>
<text x="${BARS.left - 8}" y="${top + 14}" text-anchor="end" font-weight="600">${p50.toFixed(p50 < 100 ? 1 : 0)}</text>`;
  });
  const better = "atMost" in target ? "Less" : "More";
  return `<g transform="translate(${x} ${y})">
<text y="14" font-size="15" font-weight="600">${title}, in ${unit}</text>
<text y="35" font-size="12" fill="#6b645b">${better} is better. ${ratio.toFixed(2)} times Think; the target is ${wordsFor(target)}.</text>
${rows.join("\n")}
</g>`;
}
