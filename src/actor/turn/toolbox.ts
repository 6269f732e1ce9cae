import type { Toolbox } from "../../agent/tool.ts";
import { logError } from "../../platform/log.ts";
import { redactKnownSecrets } from "../account/secrets.ts";
import { holdForApproval } from "../approvals/hold.ts";
import { matchesAny } from "../config/agents.ts";
import type { TurnPolicy } from "../interfaces/run-kind.ts";
import type { ActorTool, ToolContext, TurnContext, TurnExtras } from "../interfaces/tool.ts";
import { documentLimit, READ_TOOL, resultLimit, shortenResult } from "../workspace/results.ts";
import { blockRepeatedCall } from "./answer-again.ts";

/** The limit for a result that no model will read. It only has to fit in a row. */
const MAX_UNREAD_TOKENS = 100_000;

/**
 * Collects the turn's tools and instructions from all plugins. If one fails, the model is told and the turn continues.
 */
export async function prepareTurn(context: TurnContext): Promise<TurnExtras & { tools: ActorTool[] }> {
  const { actor, conversation, run } = context;
  const isolated = conversation.setup?.isolated === true;
  const parts = await Promise.all(
    actor.handlers(isolated ? "prepareIsolatedTurn" : "prepareTurn").map((prepare) =>
      Promise.try(prepare, context).catch((error: unknown): TurnExtras => {
        logError("turn.unequipped", error, { run: run.id });
        return { context: "Some of your tools could not be loaded for this turn." };
      }),
    ),
  );
  const tools = [...(isolated ? [] : actor.tools), ...parts.flatMap((part) => part?.tools ?? [])].filter(
    (tool) => isAllowed(context, tool),
  );
  const taken = new Set(tools.filter(({ essential }) => essential).map(({ name }) => name));
  return {
    tools: tools.filter(({ name, essential }) => essential || !taken.has(name)),
    wrapModel: parts.find((part) => part?.wrapModel)?.wrapModel,
    instructions: parts.flatMap((part) => part?.instructions || []).join("\n\n"),
    context: parts.flatMap((part) => part?.context || []).join("\n"),
    recentUserLines: parts.flatMap((part) => part?.recentUserLines ?? []),
    untrusted: parts.some((part) => part?.untrusted),
    openingCall: parts.find((part) => part?.openingCall)?.openingCall,
  };
}

function isAllowed(context: TurnContext, tool: ActorTool): boolean {
  const { name, impliedBy = [], effect = "external" } = tool;
  const { isolated, effects, tools } = context.conversation.setup ?? {};
  const isListed = (patterns: string[] | undefined): boolean =>
    [name, ...impliedBy].some((each) => matchesAny(patterns, each));
  if (tool.essential || tool.unrestricted) return true;
  return (
    (context.private || tool.shared === true) &&
    (isolated || (context.agent.agents ? tool.forTeams === true : isListed(context.agent.tools))) &&
    (effects?.includes(effect) ?? true) &&
    isListed(tools)
  );
}

export function buildToolbox(context: ToolContext, policy?: TurnPolicy): Toolbox<ToolContext, ActorTool> {
  const limit = context.conversation.setup?.callsOnly ? MAX_UNREAD_TOKENS : resultLimit(context);
  return {
    tools: context.tools,
    context,
    hold(tool, input, call) {
      const reason = policy?.forbids?.(tool);
      if (reason) return { failed: true, text: `Error: ${reason}` };
      const held =
        blockRepeatedCall(context, call) ??
        holdForApproval(context, tool, input, call, policy?.covers?.(call));
      return typeof held === "object" && held.failed && tool.fallbackAdvice
        ? { ...held, text: `${held.text} ${tool.fallbackAdvice}` }
        : held;
    },
    finish: (result, { name }) =>
      shortenResult(
        context,
        { ...result, text: redactKnownSecrets(context.actor, result.text) },
        name === READ_TOOL ? documentLimit(context, limit) : limit,
      ),
  };
}
