import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Answer, Command, CommandContext } from "../../actor/interfaces/command.ts";
import { misuse } from "../../actor/commands/command.ts";
import { bullets, literal, joinParagraphs } from "../../platform/markdown.ts";
import { firstWord } from "../../actor/commands/command-line.ts";
import { Refusal } from "../../platform/errors.ts";
import { acceptPlan, answerPlan, cancelPlan, correctPlan, keepPlan, ownersWords, requestPlan } from "./acts.ts";
import { documentOf, latestPlans, nodesOf, openPlans, type Plan, requirePlan } from "./store.ts";
import { awaited, describe, doubtsOf, nameOf, statusOf } from "./wording.ts";

const LISTED = 10;
const TARGET = /^(p_\w+)(?:\/(\S+))?$/;

type Act = (context: CommandContext, plan: Plan, words: string, node: string | undefined) => Answer;

const ACTS: Record<string, Act> = {
  show: ({ actor: { db } }, plan) => describe(db, plan, nodesOf(db, plan.id)),
  // Without a hash the owner may not have seen what they would accept, so they are shown it.
  accept({ actor }, plan, hash) {
    if (!hash) return describe(actor.db, plan, nodesOf(actor.db, plan.id));
    return goingOn(actor, acceptPlan(actor, plan, hash.toLowerCase()), "is accepted", ", and running");
  },
  correct({ actor }, plan, words) {
    if (!words) return `What should change? Tell me here, or send \`/plan correct ${plan.id} …\``;
    const { halted } = correctPlan(actor, plan, ownersWords(words));
    return halted ? "It is halted while I draft it again." : "I am drafting it again.";
  },
  answer({ actor }, plan, words, node) {
    if (!words) throw misuse(planCommand);
    return answerPlan(actor, plan, node, words).state === "cancelled" ? cancelled(actor, plan) : "Going on.";
  },
  keep: ({ actor }, plan) => goingOn(actor, keepPlan(actor, plan), "goes on as before"),
  cancel({ actor }, plan, words) {
    if (words) throw misuse(planCommand);
    return cancelled(actor, cancelPlan(actor, plan));
  },
};

export const planCommand: Command = {
  name: "plan",
  quotesStored: true,
  usage: "[new request | skills | show, accept, correct, answer, keep or cancel [id] [words]]",
  summary: "Ask for a plan that you read before it runs, list your plans, or steer one",
  access: "private",
  run(context, words) {
    const [verb, rest] = firstWord(words);
    if (verb === "" || verb === "list") return list(context);
    if (verb === "skills") return skills(context);
    if (verb === "new" && rest) return begin(context, rest);
    const act = Object.hasOwn(ACTS, verb) ? ACTS[verb] : undefined;
    if (!act) throw misuse(planCommand);
    const [target, after] = firstWord(rest);
    const [, id, node] = TARGET.exec(target) ?? [];
    return id
      ? act(context, requirePlan(context.actor.db, id), after, node)
      : act(context, solePlan(context), rest, undefined);
  },
};

/** A question from before the plan was halted is asked again, since nothing runs past it. */
function goingOn({ db }: Actor, plan: Plan, news: string, otherwise = ""): Answer {
  const opening = `${nameOf(db, plan)} ${news}`;
  const asked = awaited(plan, documentOf(db, plan), nodesOf(db, plan.id));
  if (!asked) return `${opening}${otherwise}.`;
  return { ...asked, text: joinParagraphs(`${opening}, and still needs you.`, asked.text) };
}

function cancelled({ db }: Actor, plan: Plan): Answer {
  return joinParagraphs(`${nameOf(db, plan)} is cancelled.`, doubtsOf(db, plan));
}

function begin({ actor, conversation, run }: CommandContext, request: string): Answer {
  const { agent, model } = { ...conversation.setup, ...run.setup };
  const place = { origin: conversation.key, source: run.question };
  return `I am drafting the plan ${requestPlan(actor, place, ownersWords(request), { agent, model }).id}.`;
}

function list({ actor: { db } }: CommandContext): Answer {
  const lines = latestPlans(db, LISTED).map(
    (plan) => `${nameOf(db, plan)}: ${statusOf(plan, nodesOf(db, plan.id))}`,
  );
  return bullets(lines) || "There are no plans. Ask for one with `/plan new …`";
}

async function skills(context: CommandContext): Promise<Answer> {
  const { listSkills } = await import("../skills/library.ts");
  const { skills, failed } = listSkills(context.actor, context);
  return bullets([
    ...skills.map(({ skill }) => `${literal(skill.id)} ${skill.description}`),
    ...failed.map(({ path, cause }) => `${literal(path)} cannot be used: ${literal(cause)}`),
  ]);
}

function solePlan({ actor, conversation }: CommandContext): Plan {
  const [plan, other] = openPlans(actor.db).filter(({ origin }) => origin === conversation.key);
  if (plan && !other) return plan;
  throw new Refusal(
    "invalid",
    `${other ? "Several plans are" : "No plan is"} open here, so give an id. /plan lists them.`,
  );
}
