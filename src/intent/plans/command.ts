import {
  type Actor,
  type Command,
  type CommandAnswer,
  type CommandContext,
  commandUsageError,
  firstWord,
} from "../../actor/index.ts";
import { bulletList, inlineCode, joinParagraphs, UserError } from "../../platform/index.ts";
import {
  acceptPlan,
  answerPlan,
  cancelPlan,
  correctPlan,
  keepPlan,
  requestPlan,
  toOwnerInput,
} from "./actions.ts";
import { latestPlans, openPlans, type Plan, readNodes, readPlanDocument, requirePlan } from "./store.ts";
import {
  describeAwaited,
  describePlan,
  describeUnconfirmed,
  getPlanStatus,
  readPlanName,
} from "./wording.ts";

const LISTED = 10;
const TARGET = /^(p_\w+)(?:\/(\S+))?$/;

type Act = (context: CommandContext, plan: Plan, words: string, node: string | undefined) => CommandAnswer;

const ACTS: Record<string, Act> = {
  show: ({ actor: { db } }, plan) => describePlan(db, plan),
  // Without a hash the owner may not have seen what they would accept, so they are shown it.
  accept({ actor }, plan, hash) {
    if (!hash) return describePlan(actor.db, plan);
    return goingOn(actor, acceptPlan(actor, plan, hash.toLowerCase()), "is accepted", ", and running");
  },
  correct({ actor }, plan, words) {
    if (!words) return `What should change? Tell me here, or send \`/plan correct ${plan.id} …\``;
    const { halted } = correctPlan(actor, plan, toOwnerInput(words));
    return halted ? "It is halted while I draft it again." : "I am drafting it again.";
  },
  answer({ actor }, plan, words, node) {
    if (!words) throw commandUsageError(planCommand);
    return answerPlan(actor, plan, node, words).state === "cancelled" ? cancelled(actor, plan) : "Going on.";
  },
  keep: ({ actor }, plan) => goingOn(actor, keepPlan(actor, plan), "goes on as before"),
  cancel({ actor }, plan, words) {
    if (words) throw commandUsageError(planCommand);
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
    if (!act) throw commandUsageError(planCommand);
    const [target, after] = firstWord(rest);
    const [, id, node] = TARGET.exec(target) ?? [];
    return id
      ? act(context, requirePlan(context.actor.db, id), after, node)
      : act(context, solePlan(context), rest, undefined);
  },
};

/** A question from before the plan was halted is asked again, since nothing runs past it. */
function goingOn({ db }: Actor, plan: Plan, news: string, otherwise = ""): CommandAnswer {
  const opening = `${readPlanName(db, plan)} ${news}`;
  const asked = describeAwaited(plan, readPlanDocument(db, plan), readNodes(db, plan.id));
  if (!asked) return `${opening}${otherwise}.`;
  return { ...asked, text: joinParagraphs(`${opening}, and still needs you.`, asked.text) };
}

function cancelled({ db }: Actor, plan: Plan): CommandAnswer {
  return joinParagraphs(`${readPlanName(db, plan)} is cancelled.`, describeUnconfirmed(db, plan));
}

function begin({ actor, conversation, run }: CommandContext, request: string): CommandAnswer {
  const { agent, model } = { ...conversation.setup, ...run.setup };
  const place = { origin: conversation.key, source: run.question };
  return `I am drafting the plan ${requestPlan(actor, place, toOwnerInput(request), { agent, model }).id}.`;
}

function list({ actor: { db } }: CommandContext): CommandAnswer {
  const lines = latestPlans(db, LISTED).map(
    (plan) => `${readPlanName(db, plan)}: ${getPlanStatus(plan, readNodes(db, plan.id))}`,
  );
  return bulletList(lines) || "There are no plans. Ask for one with `/plan new …`";
}

async function skills(context: CommandContext): Promise<CommandAnswer> {
  const { listSkills } = await import("../skills/library.ts");
  const { skills, failed } = listSkills(context.actor, context);
  return bulletList([
    ...skills.map(({ skill }) => `${inlineCode(skill.id)} ${skill.description}`),
    ...failed.map(({ path, cause }) => `${inlineCode(path)} cannot be used: ${inlineCode(cause)}`),
  ]);
}

function solePlan({ actor, conversation }: CommandContext): Plan {
  const [plan, other] = openPlans(actor.db).filter(({ origin }) => origin === conversation.key);
  if (plan && !other) return plan;
  throw new UserError(
    "invalid",
    `${other ? "Several plans are" : "No plan is"} open here, so give an id. /plan lists them.`,
  );
}
