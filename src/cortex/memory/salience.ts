import { kv } from "../../platform/db/kv.ts";

const FACTORS = ["recency", "access", "citations", "importance", "similarity"] as const;

/** One number for each factor: either a memory's scores from 0 to 1, or weights that add up to 1. */
export type SalienceFactors = Record<(typeof FACTORS)[number], number>;

export const STARTING_WEIGHTS: SalienceFactors = {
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
  /** The cited memories' mean factors when they were recalled. */
  profile: SalienceFactors;
  /** The weights from here on, if this moved them. */
  weights?: SalienceFactors;
}

export const learnedWeights = kv<SalienceFactors>("weights");

const LEARNING_RATE = 0.05;
/** A floor, so that learning can never switch a factor off. */
const MIN_WEIGHT = 0.02;

export function salience(factors: SalienceFactors, weights: SalienceFactors): number {
  return total(each((factor) => factors[factor] * weights[factor]));
}

export function averageFactors(profiles: readonly SalienceFactors[]): SalienceFactors {
  return each((factor) => profiles.reduce((sum, profile) => sum + profile[factor], 0) / profiles.length);
}

/** Moves the weights toward what the cited memories were like, or with -1 away from it. */
export function adjustWeights(
  weights: SalienceFactors,
  profile: SalienceFactors,
  direction: 1 | -1,
): SalienceFactors {
  const target = normalised(profile);
  const step = direction * LEARNING_RATE;
  return normalised(
    each((factor) => Math.max(MIN_WEIGHT, weights[factor] + step * (target[factor] - weights[factor]))),
  );
}

function normalised(factors: SalienceFactors): SalienceFactors {
  const sum = total(factors) || 1;
  return each((factor) => factors[factor] / sum);
}

function total(factors: SalienceFactors): number {
  return FACTORS.reduce((sum, factor) => sum + factors[factor], 0);
}

function each(value: (factor: keyof SalienceFactors) => number): SalienceFactors {
  return Object.fromEntries(FACTORS.map((factor) => [factor, value(factor)])) as SalienceFactors;
}
