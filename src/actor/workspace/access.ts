import { roomScope } from "../audience/audience.ts";
import { getReplyTarget } from "../audience/parent-turns.ts";
import { matchesAny } from "../config/agents.ts";
import { sharedFiles } from "../conversations/shares.ts";
import type { TurnContext } from "../interfaces/tool.ts";
import { mergeQuestions, readQuestions } from "../runs/batching.ts";
import { getFileArea } from "./paths.ts";
import { READ_TOOL } from "./results.ts";
import { findFile, type StoredFile } from "./store.ts";
import { noSuchFile, requireFile } from "./workspace.ts";

/** Whether a turn has the owner's files, and its agent a tool for them. */
export function mayUseFileTool(context: TurnContext, tool: string): boolean {
  const { agent, conversation } = context;
  return context.private && matchesAny(agent.tools, tool) && matchesAny(conversation.setup?.tools, tool);
}

/**
 * Every turn may read its own long tool results. Other files must be attached, shared with the room, or allowed to the
 * agent.
 */
export function readableFile(context: TurnContext, path: string): StoredFile {
  const { actor, conversation, run } = context;
  if (getFileArea(path) === "results") {
    const file = findFile(actor.db, path);
    const scopes = context.private ? ["owner", roomScope(conversation)] : [run.scope, context.view.writes];
    if (file && scopes.includes(file.scope)) return file;
    throw new Error(`${noSuchFile(path).message} Only the latest results are kept.`);
  }
  const attached =
    context.private && mergeQuestions(readQuestions(actor.db, run)).attachments?.includes(path);
  const shared = !context.private && sharedFiles(actor.db, getReplyTarget(context).scope).includes(path);
  if (attached || shared || mayUseFileTool(context, READ_TOOL)) return requireFile(actor.db, path);
  throw new Error("the user's files are not available here.");
}
