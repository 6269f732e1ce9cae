import { z } from "zod";
import { type ActorTool, getTimeZone, localTime } from "../../actor/index.ts";
import {
  currentManifest,
  type Memory,
  memoryLine,
  renderMemory,
  VERBS,
  VOCABULARY_VERSION,
} from "../../cortex/index.ts";
import type { FailureReason, PlanSkill } from "../script/skill.ts";
import { type LibrarySkill, listSkills } from "../skills/library.ts";
import { pinSubSkills, pinTools } from "../skills/pins.ts";
import { runCore } from "./core.ts";
import { type DecodeContext, decodeAnswer, Undecodable } from "./decode.ts";
import { Confidence, deadlineAt, type Reading, readingShape } from "./frame.ts";
import type { Intent, Round } from "./intent.ts";
import { runProcedure, type ScriptState } from "./interpreter.ts";
import { type Failed, failed, judgeConfidence, type NeedsAnswers } from "./judge.ts";
import { bundleFor, type MemoryReader, resolveFrom, toResolvedMemory } from "./memories.ts";
import { Slots } from "./slots.ts";

export interface CompileContext extends DecodeContext, MemoryReader {
  private: boolean;
  tools: readonly ActorTool[];
}

export interface CompileRequest {
  prose: string;
  skill: LibrarySkill;
  verb?: string | undefined;
  /** The names of tools that the plan can use, beyond those that the skill pins. */
  tools?: readonly string[];
  /** A round with no questions is a correction, and does not count against the limit of three rounds. */
  rounds: readonly Round[];
}

export type Compiled = ({ status: "compiled"; intent: Intent } | NeedsAnswers | Failed) & {
  /** Text from outside went into it. A question or a failure can quote that too. */
  untrusted: boolean;
};

type Known = Omit<ScriptState, "slots">;

const MAX_PROSE_LENGTH = 50_000;

/** Stores nothing. It throws if the model is down or the allowance is spent. */
export async function compileIntent(context: CompileContext, request: CompileRequest): Promise<Compiled> {
  const { skill } = request.skill;
  const read: { untrusted: boolean }[] = [request.skill];
  const isUntrusted = (): boolean => read.some(({ untrusted }) => untrusted);
  const fail = (reason: FailureReason, cause: string): Compiled => ({
    ...failed(skill, reason, cause),
    untrusted: isUntrusted(),
  });
  const prose = buildProse(request);
  const verbs = skill.verbs.length > 0 ? skill.verbs : [...VERBS];
  if (prose.length > MAX_PROSE_LENGTH)
    return fail(
      "out_of_scope",
      `A request can have at most ${MAX_PROSE_LENGTH.toLocaleString("en")} characters. Put long text in a file.`,
    );
  if (request.verb && !verbs.includes(request.verb))
    return fail(
      "out_of_scope",
      `The skill "${skill.id}" has no verb "${request.verb}". It can ${verbs.join(", ")}.`,
    );
  const tools = pinTools(skill, context.tools);
  const subSkills = pinSubSkills(skill, () => listSkills(context.actor, context).skills);
  const missing = [...tools.faults, ...subSkills.faults];
  if (missing.length > 0)
    return fail("out_of_scope", `The skill "${skill.id}" cannot run here. ${missing.join(" ")}`);

  try {
    const allowed = request.verb ? [request.verb] : verbs;
    const { verb, confidence } = await chooseVerb(context, skill, prose, allowed);
    const { memories, rules } = await bundleFor(context, skill, prose);
    read.push(...[...memories, ...rules].map(toResolvedMemory));
    const cortexRoot = currentManifest(context.actor.db).root;
    const bundle = memories.map((memory) => memoryLine(memory, "medium")).join("\n");
    const known = { prose, verb, confidence, bundle };
    const toolNames = [...tools.pinned.map(({ name }) => name), ...(request.tools ?? [])];
    const { value: reading, model } = await readFrame(context, skill, known, memories.length, toolNames);

    const slots = new Slots(skill.inputs, new Map(Object.entries(reading.slots)));
    const situation = { ...known, confidence: Math.min(confidence, reading.confidence), slots };
    const outcome = await runProcedure(skill, situation, (wanted) =>
      resolveFrom(context, skill, memories, wanted),
    );
    const verdict = await judgeConfidence(skill, situation, outcome, request.rounds, reading.question);
    read.push(...[...slots.bound.values()].flat());
    const untrusted = isUntrusted();
    if (!("confidence" in verdict)) return { ...verdict, untrusted };

    const cited = memories.filter(({ id }) => reading.cites.includes(id));
    const intent: Intent = {
      vocabulary: VOCABULARY_VERSION,
      prose,
      frame: buildFrame(verb, reading, rules),
      slots: slots.values,
      unknowns: slots.unknowns,
      references: buildReferences(slots, cited),
      confidence: verdict.confidence,
      budget: reading.budget_tokens ? { tokens: reading.budget_tokens } : null,
      deadline:
        reading.deadline &&
        new Date(deadlineAt(reading.deadline, getTimeZone(context.actor.db))).toISOString(),
      procedure: outcome.procedure,
      tools: tools.pinned,
      subSkills: subSkills.pinned,
      untrusted,
      compiledWith: { skill: { id: skill.id, version: skill.version, hash: skill.hash }, model, cortexRoot },
    };
    return { status: "compiled", intent, untrusted };
  } catch (error) {
    if (error instanceof Undecodable) return fail("external_failure", error.message);
    throw error;
  }
}

export function buildProse({ prose, rounds }: Pick<CompileRequest, "prose" | "rounds">): string {
  const later = rounds.map(({ questions, answer }) =>
    questions.length > 0
      ? `Asked: ${questions.map(({ prompt }) => prompt).join(" ")}\nThe user answered: ${answer}`
      : `The user then corrected it: ${answer}`,
  );
  return [prose, ...later].join("\n\n");
}

async function chooseVerb(
  asker: DecodeContext,
  skill: PlanSkill,
  prose: string,
  verbs: string[],
): Promise<Pick<Known, "verb" | "confidence">> {
  if (verbs[0] && verbs.length === 1) return { verb: verbs[0], confidence: 1 };
  const known = { prose, verb: "", confidence: 1, bundle: "" };
  const { system, user } = await runCore("verb", known, { verbs, skill: describeSkill(skill) });
  const shape = z.object({ verb: z.enum(verbs), confidence: Confidence });
  return (await decodeAnswer(asker, { name: "verb", system, user, shape })).value;
}

/** The skill's prompts guide the reading too. No slot is known yet, so only blocks for the verb can match. */
async function readFrame(
  asker: DecodeContext,
  skill: PlanSkill,
  known: Known,
  memories: number,
  tools: readonly string[],
): Promise<{ value: Reading; model: string }> {
  const zone = getTimeZone(asker.actor.db);
  const slots = new Slots([], new Map());
  const { procedure } = await runProcedure(skill, { ...known, prose: "", bundle: "", slots });
  const { system, user } = await runCore("frame", known, {
    skill: describeSkill(skill),
    guidance: procedure.prompts.map((prompt) => `${prompt.system}\n${prompt.user}`.trim()).join("\n"),
    now: localTime(Date.now(), zone),
    memories,
    tools: tools.join(", "),
  });
  const check = ({ deadline }: Reading): string[] =>
    deadline && deadlineAt(deadline, zone) <= Date.now() ? [`deadline: ${deadline} has passed`] : [];
  return decodeAnswer(asker, { name: "frame", system, user, shape: readingShape(skill), check });
}

function buildFrame(verb: string, reading: Reading, rules: readonly Memory[]): Intent["frame"] {
  const { objects, constraints, criteria, preferences } = reading;
  const standing = rules.map(({ version }) => ({ statement: renderMemory(version, "full"), hard: true }));
  return { verb, objects, constraints: [...standing, ...constraints], criteria, preferences };
}

function buildReferences(slots: Slots, cited: readonly Memory[]): Intent["references"] {
  const bound = [...slots.bound].flatMap(([slot, found]) =>
    found.map(({ memory, text }) => ({ memory, text, slot })),
  );
  const others = cited.filter(({ id }) => !bound.some(({ memory }) => memory === id));
  return [...bound, ...others.map(toResolvedMemory).map(({ memory, text }) => ({ memory, text }))];
}

function describeSkill({ display, description }: PlanSkill): string {
  return `${display}. ${description}`.trim();
}
