import { mark } from "../../platform/db/kv.ts";

const FACTORS = ["recency", "access", "citations", "importance", "similarity"] as const;

/** One number for each factor: a memory's standing from 0 to 1, or weights that add up to 1. */
export type Factors = Record<(typeof FACTORS)[number], number>;

export const STARTING_WEIGHTS: Factors = {
  recency: 0.25,
  access: 0.15,
  citations: 0.3,
  importance: 0.2,
  similarity: 0.1,
};

export const OUTCOMES = ["completed", "incomplete", "waiting", "stopped", "failed", "factual_error"] as const;

/** Which memories a run drew on, and how that went. */
export interface Attestation {
  outcome: (typeof OUTCOMES)[number];
  cited: string[];
  /** The cited memories' mean standing when they were chosen. */
  profile: Factors;
  /** The weights from here on, if this moved them. */
  weights?: Factors;
}

export const learnedWeights = mark<Factors>("weights");

const HALF_LIFE_MS = 30 * 24 * 60 * 60_000;
const LEARNING_RATE = 0.05;
/** No factor can be learned away for good. */
const LEAST_WEIGHT = 0.02;

export function standing(
  memory: { touchedAt: number; accesses: number; citations: number; importance: number; similarity: number },
  now: number,
): Factors {
  const scaled = (count: number): number => Math.min(1, Math.log1p(count) / Math.log(1001));
  return {
    recency: 0.5 ** (Math.max(0, now - memory.touchedAt) / HALF_LIFE_MS),
    access: scaled(memory.accesses),
    citations: scaled(memory.citations),
    importance: memory.importance / 10,
    similarity: memory.similarity,
  };
}

export function salience(factors: Factors, weights: Factors): number {
  return total(each((factor) => factors[factor] * weights[factor]));
}

export function meanOf(profiles: readonly Factors[]): Factors {
  return each((factor) => profiles.reduce((sum, profile) => sum + profile[factor], 0) / profiles.length);
}

/** Moves the weights toward what the cited memories were like, or with -1 away from it. */
export function learn(weights: Factors, profile: Factors, direction: 1 | -1): Factors {
  const target = normalised(profile);
  const step = direction * LEARNING_RATE;
  return normalised(
    each((factor) => Math.max(LEAST_WEIGHT, weights[factor] + step * (target[factor] - weights[factor]))),
  );
}

function normalised(factors: Factors): Factors {
  const sum = total(factors) || 1;
  return each((factor) => factors[factor] / sum);
}

function total(factors: Factors): number {
  return FACTORS.reduce((sum, factor) => sum + factors[factor], 0);
}

function each(value: (factor: keyof Factors) => number): Factors {
  return Object.fromEntries(FACTORS.map((factor) => [factor, value(factor)])) as Factors;
}
