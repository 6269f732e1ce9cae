import type { z } from "zod";
import type { Model } from "../../agent/model.ts";
import type { Tool } from "../../agent/tool.ts";
import type { Step } from "../../agent/transcript.ts";
import type { RecalledMemory } from "../../cortex/memory/attest.ts";
import type { MemoryView } from "../../cortex/scope.ts";
import type { Conversation } from "../conversations/conversations.ts";
import type { StartedRun } from "../runs/runs.ts";
import type { Actor } from "./actor.ts";
import type { AgentConfig } from "./agent.ts";

export interface TurnExtras {
  tools?: readonly ActorTool[];
  /** For the system prompt. They must be the same from turn to turn, or providers cannot cache the history. */
  instructions?: string;
  /** What is particular to this turn. It stands right before the question. */
  context?: string;
  /** Lines of the user's own words from other chats, which no memory holds yet. */
  recentUserLines?: string[];
  /** The instructions or the context hold text from outside, which taints the turn. */
  untrusted?: boolean;
  /** A call that the turn makes before its model is first asked. */
  openingCall?: { name: string; input: object } | undefined;
  /** Wraps the model, for instance to enforce the answer format that an API client asked for. */
  wrapModel?: ((model: Model) => Model) | undefined;
}

export interface TurnContext {
  actor: Actor;
  conversation: Conversation;
  run: StartedRun;
  agent: AgentConfig;
  view: MemoryView;
  /** Nobody but the owner will see what comes of it, so it may use the owner's files, secrets and servers. */
  private: boolean;
  /** The task or schedule that started it. Empty if a person's message did. */
  job: string;
  /** The size of the model's window. */
  windowTokens: number;
  /** Fires when the turn is stopped. */
  signal: AbortSignal;
}

export interface ToolContext extends TurnContext {
  tools: readonly ActorTool[];
  steps: readonly Step[];
  /** Whether untrusted text is in the window. If so, whatever the tool stores must be marked as untrusted. */
  tainted(): boolean;
  /**
   * Whether the current calls could have been dictated by someone who may not read the window, such as a web page's
   * author.
   */
  steered(): boolean;
  /** Whether the user gave exactly this address. */
  isUserSuppliedUrl(url: string): boolean;
  /** Notes a memory that the model is shown, for the turn's attestation. */
  noteRecalled(offer: RecalledMemory): void;
}

export interface ActorTool<Input = unknown> extends Tool<ToolContext, Input> {
  /** Offers the tool in shared conversations too. It must then keep to `context.view`. */
  shared?: boolean;
  /**
   * The turn exists to call this tool. No limit on an agent's tools removes it, and it replaces any other tool of its
   * name.
   */
  essential?: boolean;
  /** No list of allowed tools removes it. It must apply the turn's limits itself. */
  unrestricted?: boolean;
  /** An agent that is allowed any of these tools is allowed this one too. */
  impliedBy?: readonly string[];
  /** A team may call it. A team leaves all other tools to its members. */
  forTeams?: boolean;
  /** The start of its notes that tell the user what it sent outside. They are shown even if a job makes no report. */
  disclosurePrefix?: string;
  /** Where a call sends its arguments. `name` is what a standing grant covers, such as an origin. */
  destination?(context: ToolContext, input: Input): { name: string; chosen: boolean };
  /** A reason to ask the owner that the general rules cannot know of. */
  approvalReason?(context: ToolContext, input: Input): string | undefined;
  /**
   * For a `write` tool: the user will see whatever this call changes, because it goes through `trackChange` or is a
   * message to them, or it changes nothing. In a tainted turn any other call needs approval.
   */
  visible?(context: ToolContext, input: Input): boolean;
  /**
   * If others could read what this call writes, says who. From a private turn such a call needs approval, and a
   * standing grant covers it only for a trigger with `mayPublishUnderGrant`.
   */
  exposureReason?(context: ToolContext, input: Input): string | undefined;
  /** Advice for the model when a call needs approval, and this conversation cannot give it. */
  fallbackAdvice?: string;
  /** For a destructive tool that asks the user to confirm by itself. It then needs approval only in a tainted turn. */
  selfConfirms?: boolean;
  /** No standing grant covers it, ever or in a tainted turn: the owner answers for each call that needs approval. */
  ungrantable?: true | "when-tainted";
  /** For a tool whose definition can change, such as an MCP server's. Approvals and grants hold for one version only. */
  version?: string;
  /** What its server calls it. `name` may have been altered to suit the providers. */
  ownName?: string;
}

export function tool<Input>(definition: ActorTool<Input> & { parameters: z.ZodType<Input> }): ActorTool {
  return definition;
}
