import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { Graph, Memory } from "./memories.ts";

export interface Dot {
  memory: Memory;
  x: number;
  y: number;
}

interface Layout {
  dots: Dot[];
  lines: { type: string; source: Dot; target: Dot }[];
  box: [x: number, y: number, width: number, height: number];
}

/** Room for a dot with two short lines under it. */
const RADIUS = 62;
const TICKS = 300;

/** The same graph always gives the same picture, since d3 seeds its own random numbers. */
export function layOut({ memories, edges }: Graph): Layout {
  const dots = memories.map((memory): Dot => ({ memory, x: Number.NaN, y: Number.NaN }));
  const byId = new Map(dots.map((dot) => [dot.memory.id, dot]));
  const lines = edges.flatMap(({ from, type, to }) => {
    const [source, target] = [byId.get(from), byId.get(to)];
    return source && target ? { type, source, target } : [];
  });
  forceSimulation(dots)
    .force("links", forceLink(lines).distance(RADIUS * 2.4))
    .force("apart", forceManyBody().strength(-200))
    .force("labels", forceCollide(RADIUS))
    .force("x", forceX().strength(0.08))
    .force("y", forceY().strength(0.14))
    .stop()
    .tick(TICKS);
  const [left, width] = computeSpan(dots.map(({ x }) => x));
  const [top, height] = computeSpan(dots.map(({ y }) => y));
  return { dots, lines, box: [left, top, width, height] };
}

function computeSpan(positions: number[]): [start: number, length: number] {
  const start = Math.min(...positions) - RADIUS * 1.2;
  return [start, Math.max(...positions) + RADIUS * 1.2 - start];
}
