import type { ToolEffect } from "../../agent/tool.ts";
import type { MemoryView, Scope } from "../../cortex/scope.ts";

interface Answerer {
  agent?: string | undefined;
  model?: string | undefined;
}

/** What is stored with one turn, and counts over its conversation's options. */
export interface TurnOptions extends Answerer {
  /** Who asked, if not the owner. */
  guest?: string | undefined;
  /** It was asked in a voice message. */
  spoken?: boolean | undefined;
  /** Its voice message could not be transcribed, and this finds the audio again. */
  untranscribed?: Recording | undefined;
  /** The earlier tries at its question, whose place it takes once it has an answer. */
  replaces?: string[];
  /** For such a turn: the tools, or single calls, that those tries have run. */
  done?: string[];
  /** For a turn that answers an edit: the id of the message that its answer takes the place of on the channel. */
  slot?: string;
  /** For a turn that answers an edit: the turns that acted on an earlier wording. */
  revises?: string[];
  /** The id of the edit that was put as a message of its own, since this turn had acted. */
  editedAs?: string | undefined;
  /** The later runs that were given its message or its notes, and so are erased with it. */
  passedTo?: string[];
}

/** What a person has chosen for a conversation. */
export interface ChatOptions extends Answerer {
  /** The model is shown only the messages after this one. */
  since?: number;
}

/** The options of a conversation that an agent or a trigger has started. See `RunKind`. */
export interface InternalRun extends Answerer {
  /** The guest whose turn handed the work on. */
  guest?: string | undefined;
  /** What its tokens are counted under. */
  cause?: UsageCategory;
  view?: MemoryView;
  private?: boolean;
  /** Where the user sees what comes of it, such as a reminder that it sets. */
  home?: { conversation: number; scope: Scope } | undefined;
  /** The run whose message asked for this work. */
  origin?: string | undefined;
  /** Its window holds its task and nothing else of the user's: no profile, memory, files or history. */
  isolated?: boolean;
  /** Addresses in its brief that the user chose. */
  chosen?: string[];
  tools?: string[] | undefined;
  /** Only tools that declare one of these. */
  effects?: ToolEffect[] | undefined;
  /** Its turns make the call that they were begun with, and ask no model. */
  callsOnly?: boolean;
  /** The last day on which the user was told that it waits for tokens. */
  postponedOn?: string;
  /** The unattended job that it is one run of. */
  job?: string;
  /** The job's text has changed since this run was queued, so it neither uses nor gets the job's grants. */
  outdated?: boolean;
  /** The run that is waiting for this one, which stops when that one ends. */
  parent?: string;
  depth?: number;
  /** For an agent that another has delegated to: the turn in which its calls are held for approval. */
  asker?: Delegator;
  /** For such an agent: the first of the approvals whose calls it begins with. */
  approval?: string;
  /** For a team's member: the team's turn, whose conversation it is shown up to the message `before`. */
  sees?: { run: string; before: number };
}

export type ConversationOptions = ChatOptions & InternalRun;

export interface Delegator {
  run: string;
  agent: string;
  conversation: number;
  question: number;
  job: string;
}

export interface Recording {
  /** JSON that tells its channel's `download` where the audio is. */
  source: unknown;
  /** As its sender states them, so that one over the limits need not be downloaded. */
  seconds?: number | undefined;
  bytes?: number | undefined;
}

/**
 * What tokens were spent on, as the usage pages show it. The kernel's own are "chat", "guest", "routing", "compaction"
 * and "embedding". A plugin names its own.
 */
export type UsageCategory = string;
