import { z } from "zod";
import { parseArguments, type ToolCall, unansweredCalls } from "../../../agent/transcript.ts";
import type { EraseTarget } from "../../../cortex/erase/erase-set.ts";
import { findStoredMemory } from "../../../cortex/journal/projection.ts";
import { findMessage, messagesFrom } from "../../../cortex/messages/messages.ts";
import { citedMessages } from "../../../cortex/recall/lines.ts";
import { clipToTokens } from "../../../cortex/tokens.ts";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { inlineCode } from "../../../platform/markdown.ts";
import { findCallApproval } from "../../approvals/approvals.ts";
import { type ToolContext, tool } from "../../interfaces/tool.ts";
import { readSteps } from "../../runs/steps.ts";
import { endTurn } from "../../turn/end-turn.ts";
import { filesIn } from "../../workspace/store.ts";
import { type Confirmation, forgetInChat, parseConfirmation } from "./chat.ts";

const NAME = "memory_forget";
const SHOWN =
  "Nothing was erased yet. The user was shown what would go, with buttons. If they agree in words, call this again.";
/** How far back the preview that the user is answering can be, behind approvals and reminders. */
const PREVIEW_WITHIN = 6;

export const Subject = z.object({
  id: z.string().min(1).max(300).optional().describe("Of a memory or a message"),
  text: z.string().trim().min(2).max(4000).optional().describe("A phrase: whatever contains it is erased"),
});

export const memoryForget = tool({
  name: NAME,
  description: "Erase for good. The user is shown what, and asked. This ends your turn, so call it last.",
  parameters: Subject,
  effect: "destructive",
  forTeams: true,
  selfConfirms: true,
  ungrantable: "when-tainted",
  // It erases in the transaction that ends the turn, so a crash leaves nothing in doubt.
  repeatable: true,
  approvalReason: ({ actor, tainted }, subject) =>
    tainted() ? `It would forget ${nameSubject(actor.db, subject)}, and cannot be undone.` : undefined,
  async run(context, subject) {
    const { actor, conversation, run, steps } = context;
    if (conversation.setup?.cause) throw new Error("only the user's own conversation can forget things.");
    // The turn ends here, so the calls that the model made alongside this one are taken along, or named as not run.
    const calls = unansweredCalls(steps);
    const targets = [toTarget(subject), ...targetsIn(calls.slice(1))];
    const hasOthers = calls.length > targets.length;
    const remark = hasOthers ? " I did nothing else that it asked for, so please ask for that again." : "";
    const confirmation = findConfirmation(context, targets);
    const approvedIn = findCallApproval(context)?.run;
    const isSeen = approvedIn !== undefined;
    const response = await forgetInChat(actor, run, { targets, confirmation, isSeen, approvedIn, remark });
    if (response.outcome !== "asks") {
      // It names the files that could not be searched.
      const files = filesIn(actor.db, "");
      const untrusted = files.some((file) => file.fault && file.untrusted && !file.uploaded);
      return { text: response.text, untrusted };
    }

    const turn = actor.turns.get(run.id);
    actor.db.transaction(() => {
      for (const { id, name } of calls)
        turn?.append(
          name === NAME
            ? { role: "tool", call: id, outcome: "ok", text: SHOWN }
            : { role: "tool", call: id, outcome: "error", text: "Not run: the turn had ended." },
        );
      // With none of the model's words the preview is a notice, so the model never reads what it quotes.
      turn?.discardText();
      const unrun = hasOthers
        ? "\n\nI did nothing else that you asked for, so please ask for that again."
        : "";
      endTurn(actor, run, { status: "completed", reason: response.text + unrun, choices: response.choices });
    });
    return SHOWN;
  },
});

export function toTarget({ id, text }: z.infer<typeof Subject>): EraseTarget {
  if (id !== undefined && text === undefined) return { id };
  if (text !== undefined && id === undefined) return { phrase: text };
  throw new UserError("invalid", "Give exactly one of id and text.");
}

/** What a turn that ended on a preview had asked to forget. */
export function targetsAskedIn(db: Database, run: string): EraseTarget[] {
  const last = readSteps(db, run).findLast((step) => step.role === "assistant");
  return targetsIn(last?.calls ?? []);
}

function targetsIn(calls: readonly ToolCall[]): EraseTarget[] {
  return calls
    .flatMap((call) => (call.name === NAME && Subject.safeParse(parseArguments(call)).data) || [])
    .map(toTarget);
}

/** A call for what the user has just been shown stands for its first button. Only they can include more. */
function findConfirmation({ actor, run }: ToolContext, targets: EraseTarget[]): Confirmation | undefined {
  const { db } = actor;
  let spokeSince = 0;
  for (const message of messagesFrom(db, run.conversation, "before", run.question + 1).take(PREVIEW_WITHIN)) {
    if (message.role === "user") spokeSince++;
    const confirmation = parseConfirmation(message.choices?.[0]?.command ?? "");
    if (!confirmation) continue;
    const asked = targetsAskedIn(db, message.run ?? "");
    const isAnswer = spokeSince === 1 && JSON.stringify(asked) === JSON.stringify(targets);
    return isAnswer && !confirmation.within ? confirmation : undefined;
  }
  return undefined;
}

function nameSubject(db: Database, { id = "", text }: z.infer<typeof Subject>): string {
  if (text) return `everything that holds ${inlineCode(clipToTokens(text, 100))}`;
  const memory = findStoredMemory(db, id);
  if (memory) return `the memory ${inlineCode(clipToTokens(memory.text, 100))}`;
  const message = findMessage(db, citedMessages(`(${id})`)[0] ?? 0);
  return `the message ${inlineCode(clipToTokens(message?.text || id, 100))}`;
}
