import { z } from "zod";
import type { ActorTool } from "../../actor/interfaces/tool.ts";
import { localTime, timeZoneOf } from "../../actor/account/profile.ts";
import { render } from "../../cortex/memory/forms.ts";
import type { Memory } from "../../cortex/journal/projection.ts";
import { currentManifest } from "../../cortex/journal/roots.ts";
import { memoryLine } from "../../cortex/recall/lines.ts";
import { VERBS, VOCABULARY_VERSION } from "../../cortex/memory/vocabulary.ts";
import type { FailureReason, Skill } from "../script/skill.ts";
import { type Held, listSkills } from "../skills/library.ts";
import { pinSubSkills, pinTools } from "../skills/pins.ts";
import type { Situation } from "./conditions.ts";
import { runCore } from "./core.ts";
import { type Asker, decode, Undecodable } from "./decode.ts";
import { Confidence, deadlineAt, type Reading, readingShape } from "./frame.ts";
import type { Intent, Round } from "./intent.ts";
import { interpret } from "./interpreter.ts";
import { type Asking, type Failed, failed, judge } from "./judge.ts";
import { bundleFor, foundOf, type Reader, resolveFrom } from "./memories.ts";
import { Slots } from "./slots.ts";

export interface CompileContext extends Asker, Reader {
  private: boolean;
  tools: readonly ActorTool[];
}

export interface CompileRequest {
  prose: string;
  skill: Held;
  verb?: string | undefined;
  /** The names of tools that the plan can use, beyond those that the skill pins. */
  tools?: readonly string[];
  /** One with no questions is a correction, and does not count against the three. */
  rounds: readonly Round[];
}

export type Compiled = ({ status: "compiled"; intent: Intent } | Asking | Failed) & {
  /** Text from outside went into it. A question or a failure can quote that too. */
  untrusted: boolean;
};

type Known = Omit<Situation, "slots">;

const LONGEST_PROSE = 50_000;

/** Stores nothing. It throws if the model is down or the allowance is spent. */
export async function compileIntent(context: CompileContext, request: CompileRequest): Promise<Compiled> {
  const { skill } = request.skill;
  const read: { untrusted: boolean }[] = [request.skill];
  const isUntrusted = (): boolean => read.some(({ untrusted }) => untrusted);
  const fail = (reason: FailureReason, cause: string): Compiled => ({
    ...failed(skill, reason, cause),
    untrusted: isUntrusted(),
  });
  const prose = proseOf(request);
  const verbs = skill.verbs.length > 0 ? skill.verbs : [...VERBS];
  if (prose.length > LONGEST_PROSE)
    return fail(
      "out_of_scope",
      `A request can have at most ${LONGEST_PROSE.toLocaleString("en")} characters. Put long text in a file.`,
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
    const { verb, confidence } = await chooseVerb(
      context,
      skill,
      prose,
      request.verb ? [request.verb] : verbs,
    );
    const { memories, rules } = await bundleFor(context, skill, prose);
    read.push(...[...memories, ...rules].map(foundOf));
    const cortexRoot = currentManifest(context.actor.db).root;
    const bundle = memories.map((memory) => memoryLine(memory, "medium")).join("\n");
    const { value: reading, model } = await readFrame(
      context,
      skill,
      { prose, verb, confidence, bundle },
      {
        memories: memories.length,
        tools: [...tools.pinned.map(({ name }) => name), ...(request.tools ?? [])],
      },
    );

    const slots = new Slots(skill.inputs, new Map(Object.entries(reading.slots)));
    const situation = { prose, verb, confidence: Math.min(confidence, reading.confidence), bundle, slots };
    const outcome = await interpret(skill, situation, (wanted) =>
      resolveFrom(context, skill, memories, wanted),
    );
    const verdict = await judge(skill, situation, outcome, request.rounds, reading.question);
    read.push(...[...slots.bound.values()].flat());
    const untrusted = isUntrusted();
    if (!("confidence" in verdict)) return { ...verdict, untrusted };

    const intent: Intent = {
      vocabulary: VOCABULARY_VERSION,
      prose,
      frame: frameOf(verb, reading, rules),
      slots: slots.values,
      unknowns: slots.unknowns,
      references: referencesOf(
        slots,
        memories.filter(({ id }) => reading.cites.includes(id)),
      ),
      confidence: verdict.confidence,
      budget: reading.budget_tokens ? { tokens: reading.budget_tokens } : null,
      deadline:
        reading.deadline &&
        new Date(deadlineAt(reading.deadline, timeZoneOf(context.actor.db))).toISOString(),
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

export function proseOf({ prose, rounds }: Pick<CompileRequest, "prose" | "rounds">): string {
  const later = rounds.map(({ questions, answer }) =>
    questions.length > 0
      ? `Asked: ${questions.map(({ prompt }) => prompt).join(" ")}\nThe user answered: ${answer}`
      : `The user then corrected it: ${answer}`,
  );
  return [prose, ...later].join("\n\n");
}

async function chooseVerb(
  asker: Asker,
  skill: Skill,
  prose: string,
  verbs: string[],
): Promise<Pick<Known, "verb" | "confidence">> {
  if (verbs[0] && verbs.length === 1) return { verb: verbs[0], confidence: 1 };
  const { system, user } = await runCore(
    "verb",
    { prose, verb: "", confidence: 1, bundle: "" },
    { verbs, skill: aboutOf(skill) },
  );
  const shape = z.object({ verb: z.enum(verbs), confidence: Confidence });
  return (await decode(asker, { name: "verb", system, user, shape })).value;
}

/** The skill's prompts guide the reading too. No slot is known yet, so only blocks for the verb can match. */
async function readFrame(
  asker: Asker,
  skill: Skill,
  known: Known,
  { memories, tools }: { memories: number; tools: readonly string[] },
): Promise<{ value: Reading; model: string }> {
  const zone = timeZoneOf(asker.actor.db);
  const { procedure } = await interpret(skill, {
    ...known,
    prose: "",
    bundle: "",
    slots: new Slots([], new Map()),
  });
  const { system, user } = await runCore("frame", known, {
    skill: aboutOf(skill),
    guidance: procedure.prompts.map((prompt) => `${prompt.system}\n${prompt.user}`.trim()).join("\n"),
    now: localTime(Date.now(), zone),
    memories,
    tools: tools.join(", "),
  });
  const check = ({ deadline }: Reading): string[] =>
    deadline && deadlineAt(deadline, zone) <= Date.now() ? [`deadline: ${deadline} has passed`] : [];
  return decode(asker, { name: "frame", system, user, shape: readingShape(skill), check });
}

function frameOf(verb: string, reading: Reading, rules: readonly Memory[]): Intent["frame"] {
  const { objects, constraints, criteria, preferences } = reading;
  const standing = rules.map(({ version }) => ({ statement: render(version, "full"), hard: true }));
  return { verb, objects, constraints: [...standing, ...constraints], criteria, preferences };
}

function referencesOf(slots: Slots, cited: readonly Memory[]): Intent["references"] {
  const bound = [...slots.bound].flatMap(([slot, found]) =>
    found.map(({ memory, text }) => ({ memory, text, slot })),
  );
  const others = cited.filter(({ id }) => !bound.some(({ memory }) => memory === id));
  return [...bound, ...others.map(foundOf).map(({ memory, text }) => ({ memory, text }))];
}

function aboutOf({ display, description }: Skill): string {
  return `${display}. ${description}`.trim();
}
