import type { Database } from "../../platform/db/database.ts";
import { rateLimit } from "../../platform/rate-limit.ts";
import { contentsAbout } from "../journal/entries.ts";
import { commitChange, findStoredMemory, isRebuilding, type Memory } from "../journal/projection.ts";
import { keywords } from "../search/text/words.ts";
import { significantWords } from "./restatement.ts";
import { type Attestation, adjustWeights, averageFactors, type SalienceFactors } from "./salience.ts";
import { addMemoryUsage, currentWeights, readSalienceFactors } from "./usage.ts";

/** A memory that a turn was shown. */
export interface RecalledMemory {
  id: string;
  text: string;
  /** Its salience factors at the time of the search. */
  factors?: SalienceFactors;
  /** It was searched for and found, as opposed to being in every prompt. */
  found: boolean;
}

type Work = { run: string; outcome: Attestation["outcome"] };

const mayAttest = rateLimit(1, 5);

/**
 * Whether an answer drew on a memory: it names the memory's id, or repeats words of it that the question did not
 * supply. Asking the model to cite would put ids in front of the user.
 */
function drewOn(turn: { question: string; answer: string }): (memory: RecalledMemory) => boolean {
  const [asked, answered] = [new Set(keywords(turn.question)), new Set(keywords(turn.answer))];
  return ({ id, text, found }) => {
    const newWords = [...significantWords(text).difference(asked)];
    const repeated = newWords.filter((word) => answered.has(word)).length;
    // The standing profile has many memories, and some share a word with any answer, so they need more overlap.
    const needed = found ? Math.min(newWords.length / 3, 4) : Math.min(newWords.length * 0.6, 8);
    return turn.answer.includes(id) || (repeated > 0 && repeated >= needed);
  };
}

/**
 * Records which memories a finished turn was shown and used, and adjusts the weights if it completed. Returns the ids
 * of those used.
 */
export function attestTurn(
  db: Database,
  turn: Work & { question: string; answer: string },
  recalled: readonly RecalledMemory[],
): string[] {
  if (recalled.length === 0) return [];
  const used = recalled.filter(drewOn(turn));
  if (!isRebuilding(db)) {
    const stored = ({ id }: RecalledMemory): boolean => findStoredMemory(db, id) !== undefined;
    const cited = used.filter(stored);
    const counted = recalled.filter((memory) => (memory.found ? stored(memory) : cited.includes(memory)));
    record(db, turn, counted, cited.length > 0 && mayAttest(db) ? cited : []);
  }
  return used.map(({ id }) => id);
}

/** Like `attestTurn`, for work that lists its memories itself. The owner approved it, so it has no rate limit. */
export function attestWork(db: Database, work: Work, memories: readonly string[]): void {
  const cited = memories
    .flatMap((id) => findStoredMemory(db, id) ?? [])
    .map((memory) => ({
      id: memory.id,
      text: memory.text,
      factors: readSalienceFactors(db, memory, 1),
      found: true,
    }));
  record(db, work, cited, cited);
}

function record(db: Database, turn: Work, remaining: RecalledMemory[], cited: RecalledMemory[]): void {
  const completed = turn.outcome === "completed";
  for (const memory of remaining) {
    const citations = Number(completed && cited.includes(memory));
    if (memory.found || citations) addMemoryUsage(db, memory.id, { accesses: 1, citations });
  }
  if (cited.length === 0) return;
  const profile = averageFactors(
    cited.map(({ id, factors }) => factors ?? readSalienceFactors(db, findStoredMemory(db, id) as Memory)),
  );
  const weights = completed ? adjustWeights(currentWeights(db), profile, 1) : undefined;
  const content = { outcome: turn.outcome, cited: cited.map(({ id }) => id), profile, weights };
  commitChange(db, turn.run, { kind: "attest", content });
}

/** Withdraws a run's citations and moves the weights the other way. False if the rate limit delays that. */
export function attestError(db: Database, run: string): boolean {
  const last = findAttestation(db, run);
  if (!last || last.outcome === "factual_error") return true;
  if (!mayAttest(db)) return false;
  db.transaction(() => {
    const weights = adjustWeights(currentWeights(db), last.profile, -1);
    commitChange(db, run, { kind: "attest", content: { ...last, outcome: "factual_error", weights } });
    const counted = last.outcome === "completed" ? last.cited.filter((id) => findStoredMemory(db, id)) : [];
    for (const id of counted) addMemoryUsage(db, id, { accesses: 0, citations: -1 });
  });
  return true;
}

export function findAttestation(db: Database, run: string): Attestation | undefined {
  return contentsAbout<Attestation>(db, run, "attest", 1)[0];
}
