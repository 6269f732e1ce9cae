import { onUserLeave } from "../api/session.ts";
import { stored } from "../api/stored.ts";
import type { Choice } from "./choice.ts";

export interface Unsent {
  id: string;
  conversation: string;
  text: string;
  attachments: string[];
  choice?: Choice;
  fault?: string;
}

interface Drafts {
  /** What is in the message box of each conversation. A new chat's is under "". */
  typed: [conversation: string, text: string][];
  /** The paths of the uploads that go with it. */
  attached: [conversation: string, paths: string[]][];
  /** Messages that the Worker is not yet known to have. */
  unsent: Unsent[];
}

const NONE: Drafts = { typed: [], attached: [], unsent: [] };

/** Drafts and unsent messages, which exist only in this browser. */
export const useDrafts = stored("drafts", NONE);

// The next person at this browser must not read them.
onUserLeave(() => useDrafts.setState(NONE));

export function typedIn({ typed }: Drafts, conversation: string): string {
  return new Map(typed).get(conversation) ?? "";
}

export function setTyped(conversation: string, text: string): void {
  useDrafts.setState(({ typed }) => ({
    typed: [...new Map(typed).set(conversation, text)].filter(([, text]) => text),
  }));
}

export function attachedIn({ attached }: Drafts, conversation: string): string[] {
  return new Map(attached).get(conversation) ?? [];
}

export function setAttached(conversation: string, paths: string[]): void {
  useDrafts.setState(({ attached }) => ({
    attached: [...new Map(attached).set(conversation, paths)].filter(([, paths]) => paths.length > 0),
  }));
}

export function addUnsent(message: Unsent): void {
  useDrafts.setState(({ unsent }) => ({ unsent: [...unsent, message] }));
}

export function setFault(id: string, fault: string): void {
  useDrafts.setState(({ unsent }) => ({
    unsent: unsent.map((one) => (one.id === id ? { ...one, fault } : one)),
  }));
}

export function dropUnsent(id: string): void {
  useDrafts.setState(({ unsent }) => ({ unsent: unsent.filter((one) => one.id !== id) }));
}

/** Drops a conversation's drafts and unsent messages, and returns the paths of their attachments. */
export function dropDrafts(conversation: string): string[] {
  const drafts = useDrafts.getState();
  const unsent = drafts.unsent.filter((one) => one.conversation === conversation);
  setTyped(conversation, "");
  setAttached(conversation, []);
  for (const { id } of unsent) dropUnsent(id);
  return [...attachedIn(drafts, conversation), ...unsent.flatMap(({ attachments }) => attachments)];
}

/** Moves a message back into the box, ahead of whatever is there. */
export function editUnsent({ id, conversation, text, attachments }: Unsent): void {
  setAttached(conversation, [...attachments, ...attachedIn(useDrafts.getState(), conversation)]);
  setTyped(conversation, `${text}\n\n${typedIn(useDrafts.getState(), conversation)}`.trimEnd());
  dropUnsent(id);
}
