// What a reader is told besides its brief. Code picks all of it, so a model that obeys a page has no say.
import {
  originRun,
  ownWords,
  type Run,
  readConversation,
  readQuestions,
  readSteps,
  type ToolContext,
} from "../../actor/index.ts";
import { clipToTokens, messagesBefore } from "../../cortex/index.ts";

export const WEB_RESEARCH = "web_research";
/** In tokens. Together they fit one message, and half of a window. */
const ROOM = { request: 8000, note: 2000, requestShare: 0.2, noteShare: 0.1 };
const MAX_NOTES = 3;
const MESSAGES_SEARCHED = 20;

export const BRIEF_WITHHELD = `[You have read outside text, so the reader got only the user's message and its earlier notes. If it needed your brief, call ${WEB_RESEARCH} again, and the user is asked to approve it.]`;

interface Request {
  text: string;
  /** It is a task's text, and the user may never have seen it. */
  isUnseen: boolean;
}

interface Note {
  run: string;
  text: string;
  links: string[];
}

/**
 * What the user asked for: their own words, or a task or schedule that no outside text had a part in. Empty if
 * there is neither. A heartbeat's checklist is a file, and a plan's step can quote memories, so those do not count.
 */
export function readRequest(context: ToolContext): Request {
  const { db } = context.actor;
  const run = originRun(context);
  if (!run) return { text: "", isUnseen: false };
  const { cause, origin } = readConversation(db, run.conversation).setup ?? {};
  const questions = readQuestions(db, run);
  const words = questions.map((question) => {
    if (question.role === "trigger")
      return !question.untrusted && (cause === "schedule" || cause === "task") ? question.text : "";
    return run.setup?.guest === undefined ? ownWords(question, run) : question.text;
  });
  const room = Math.min(ROOM.request, context.windowTokens * ROOM.requestShare);
  const text = clipToTokens(words.join("\n\n").trim(), room);
  // A schedule has an origin if a model wrote it. A model can add to any background task.
  const mayBeModels = cause === "task" || origin !== undefined;
  return { text, isUnseen: text !== "" && mayBeModels && questions.some(({ role }) => role === "trigger") };
}

/** The latest of what readers and searches have brought into the conversation. */
export function readEarlierNotes(context: ToolContext): Note[] {
  const origin = originRun(context);
  const { actor, run: own } = context;
  const earlier = origin ? runsUpTo(context, origin) : [];
  const room = Math.min(ROOM.note, context.windowTokens * ROOM.noteShare);
  return [...earlier, own.id]
    .flatMap((run) =>
      (run === own.id ? context.steps : readSteps(actor.db, run)).flatMap((step) =>
        step.role === "tool" && step.outcome === "ok" && step.links
          ? { run, text: clipToTokens(step.text.replace(BRIEF_WITHHELD, "").trim(), room), links: step.links }
          : [],
      ),
    )
    .slice(-MAX_NOTES);
}

function runsUpTo({ actor: { db }, run }: ToolContext, origin: Run): string[] {
  const since = readConversation(db, origin.conversation).setup?.since ?? 0;
  const page = { conversation: origin.conversation, before: origin.question ?? 0, limit: MESSAGES_SEARCHED };
  // Only what this audience has seen: a room may have been private before.
  const view = { reads: [origin.scope], writes: origin.scope };
  const replies = messagesBefore(db, view, page).lines.filter(
    ({ seq, role, untrusted }) => seq > since && role !== "user" && untrusted,
  );
  // Notes on a question's old wording are not for its new one.
  const excluded = [run.id, ...(origin.setup?.replaces ?? [])];
  return [...new Set([...replies.map((reply) => reply.run), origin.id])].filter(
    (id): id is string => id !== null && !excluded.includes(id),
  );
}
