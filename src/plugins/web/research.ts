// The main agent's side of web research. It knows the user's data, so once it has read outside text, nothing that it
// writes or picks may reach the web unasked. It hands the work to a reader, which knows only what this file gives it.
import { z } from "zod";
import {
  extractUrls,
  findCallApproval,
  matchesAny,
  originRun,
  readSteps,
  rootTurn,
  type ToolContext,
  tool,
} from "../../actor/index.ts";
import { hash, inlineCode, joinParagraphs, shortId } from "../../platform/index.ts";
import { runHelper } from "../subagents/helpers.ts";
import { BRIEF_WITHHELD, readEarlierNotes, readRequest, WEB_RESEARCH } from "./assignment.ts";
import { linksIn, wasFound } from "./reader.ts";

/** Begins each note that shows the user what the reader was given. */
const READER_NOTE = "I told the web reader:";
/** An agent that may use either of these may use the reader, which then has only that one. */
const WEB_TOOLS = ["web_search", "web_fetch"];
const MAX_BRIEF_LENGTH = 1000;

export const webResearch = tool({
  name: WEB_RESEARCH,
  description:
    "Have a reader search the web, follow links and report. It sees only the user's message, its earlier notes and your brief.",
  parameters: z.object({ brief: z.string().pipe(z.string().trim().max(MAX_BRIEF_LENGTH)).optional() }),
  effect: "read",
  surface: "search",
  shared: true,
  ungrantable: true,
  impliedBy: WEB_TOOLS,
  disclosurePrefix: READER_NOTE,
  approvalReason: (context) =>
    context.steered() && !mayGoWithoutBrief(context)
      ? "I have read text from outside, and sites may learn whatever I tell the web reader."
      : undefined,
  async run(context, { brief: written = "" }) {
    const isWithheld = context.steered() && mayGoWithoutBrief(context) && !findCallApproval(context);
    const brief = isWithheld ? "" : written;
    rootTurn(context)?.visitedUrls.add(WEB_RESEARCH);
    const { text: request, isUnseen } = readRequest(context);
    if (!request && !brief)
      throw new Error("brief: the reader cannot see this task, so say what to find out.");

    const shown = [isUnseen ? request : "", brief]
      .filter(Boolean)
      .map((told) => `${READER_NOTE} ${inlineCode(told)}`);
    // If the turn is stopped while the reader is out, this call has no result to carry them.
    for (const note of shown) rootTurn(context)?.notes.add(note);
    const notes = readEarlierNotes(context);
    const chosen = [
      ...[request, brief].flatMap((text) => [...extractUrls(text), ...linksIn(text)]),
      ...notes.flatMap(({ links }) => links),
    ];
    const scope = `agent:${shortId("sub")}` as const;
    const { run, status, text } = await runHelper(context, hash("brief", brief).slice(0, 12), {
      task: joinParagraphs(
        ...notes.map((note) => `<earlier_notes>\n${note.text}\n</earlier_notes>`),
        request && `${isUnseen ? "The assistant's task" : "The user's message"}:\n${request}`,
        brief && `The assistant's brief:\n${brief}`,
      ),
      sources: [originRun(context)?.id ?? [], ...notes.map(({ run }) => run)].flat(),
      prepare: () => ({
        isolated: true,
        private: false,
        home: undefined,
        origin: undefined,
        view: { reads: [scope], writes: scope },
        scope,
        chosen,
        tools: readerTools(context),
      }),
    });
    const steps = readSteps(context.actor.db, run);
    const report = status === "completed" ? text : `The reader did not finish. ${text}`;
    return {
      text: joinParagraphs(report, isWithheld && written ? BRIEF_WITHHELD : ""),
      untrusted: true,
      failed: status === "failed",
      // An address that the reader made up must not become one that the next reader has found.
      links: [...new Set(linksIn(text))].filter(wasFound(chosen, steps)),
      notes: shown.length > 0 ? shown : undefined,
    };
  },
});

/** Allowed once in a turn, since the number of readers could leak data too. */
function mayGoWithoutBrief(context: ToolContext): boolean {
  return rootTurn(context)?.visitedUrls.has(WEB_RESEARCH) === false && readRequest(context).text !== "";
}

/** An agent that was given only one of the web tools gets no other through its reader. */
function readerTools({ agent, conversation }: ToolContext): string[] {
  return WEB_TOOLS.filter((name) =>
    [agent.tools, conversation.setup?.tools].every(
      (patterns) => matchesAny(patterns, name) || !WEB_TOOLS.some((other) => matchesAny(patterns, other)),
    ),
  );
}
