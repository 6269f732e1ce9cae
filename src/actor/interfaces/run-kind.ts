import type { TurnOutcome } from "../../agent/loop.ts";
import type { ToolCall } from "../../agent/transcript.ts";
import type { Message } from "../../cortex/messages/messages.ts";
import type { UserError } from "../../platform/errors.ts";
import type { Conversation } from "../conversations/conversations.ts";
import type { Actor } from "./actor.ts";
import type { ActorTool } from "./tool.ts";
import type { Budget } from "./usage.ts";

export interface EndedTurn {
  conversation: Conversation;
  status: TurnOutcome["status"];
  reply: Message;
}

/** Limits and permissions of one run, beyond the general rules. */
export interface TurnPolicy {
  budget?: Budget | undefined;
  /** When the work was asked for, or fell due. */
  askedAt?: number | undefined;
  /** Why a tool may not be called here. */
  forbids?(tool: ActorTool): string | undefined;
  /** Whether the owner was shown exactly this call and accepted it, so that it needs no second approval. */
  covers?(call: ToolCall): boolean;
}

/**
 * A kind of work that runs in conversations of its own, which no person writes in: a job, a task, a plan's step or a
 * sub-agent. Those conversations have its name in place of a channel's.
 */
export interface RunKind {
  name: string;
  /** Whether its turns get the owner's memory, files and secrets, unless their own options say otherwise. */
  private: boolean;
  /** It shows the owner the calls that need approval. */
  approves?: boolean;
  /** For sub-agents, whose calls are held for approval in the turn that delegated to them. */
  delegation?: {
    /** The tool that starts them. A call of it that waits for approval may have done part of its work. */
    tool: string;
    /** That tool's input for handing approved calls back to the agents that made them. */
    resumeInput(approved: readonly { agent: string; tool: string }[]): object;
  };
  /** The id under which the user knows the work that a conversation is part of, if it is not a trigger's job. */
  jobId?(conversation: Conversation): string;
  turnPolicy?(actor: Actor, conversation: Conversation): TurnPolicy | undefined;
  /**
   * Called when a turn runs out of the day's tokens. Returns how many ms it waits before it continues. By default it
   * fails.
   */
  postpone?(actor: Actor, conversation: Conversation, error: UserError): number | undefined;
  /** Called when none of a turn's waiting calls was approved. True starts a turn that tells the model so. */
  onDenied?(actor: Actor, conversation: Conversation, run: string): boolean;
  /** Called in the transaction that ends one of its turns. */
  onEnd?(actor: Actor, ended: EndedTurn): void;
}

/** Undefined for a conversation on a channel. */
export function findRunKind(actor: Actor, { channel }: Pick<Conversation, "channel">): RunKind | undefined {
  return actor.runKinds.find(({ name }) => name === channel);
}

export function findDelegation({ runKinds }: Actor): RunKind["delegation"] {
  return runKinds.find(({ delegation }) => delegation)?.delegation;
}
