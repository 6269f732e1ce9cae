import {
  type Actor,
  findDefaultChat,
  findUndoable,
  post,
  recordChange,
  withChanges,
} from "../../actor/index.ts";
import { shortId } from "../../platform/index.ts";

const NOTICE = "Another assistant has changed your memory over MCP.";

/** Changes a memory, and posts a notice with Undo in the private conversation where the user last wrote. */
export function changeWithNotice(actor: Actor, memory: string, change: () => void): void {
  const { db } = actor;
  const undoable = findUndoable(actor, "memory");
  if (!undoable) throw new Error("No plugin can undo a change to a memory.");
  db.transaction(() => {
    const before = undoable.read(actor, memory);
    change();
    const id = shortId("mcp");
    const home = { conversation: findDefaultChat(actor).key, scope: "owner" } as const;
    recordChange(actor, { run: id, ...home }, undoable, memory, before);
    const content = withChanges(db, id, { text: NOTICE, choices: [] });
    if (content.text === NOTICE) return;
    // Posted as a job, so that it falls back to another private chat if this one is gone.
    post(actor, {
      ...home,
      ...content,
      id,
      role: "notice",
      job: "mcp",
      run: null,
      untrusted: true,
      drewOn: [memory],
    });
  });
}
