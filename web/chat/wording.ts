import type { Surface, ToolCall } from "../api/events.ts";

/** `about` names the argument that is shown beside the label. */
type Wording = [doing: string, done: string, about?: string];

const TOOLS = new Map<string, Wording>([
  ["remember", ["Saving to memory", "Saved to memory"]],
  ["memory_list", ["Listing memories", "Listed memories"]],
  ["memory_read", ["Reading a memory", "Read a memory"]],
  ["memory_edit", ["Changing a memory", "Changed a memory"]],
  ["memory_link", ["Linking memories", "Linked memories"]],
  ["memory_forget", ["Looking for what to forget", "Looked for what to forget"]],
  ["memory_recall", ["Searching memory", "Searched memory"]],
  ["set_reminder", ["Setting a reminder", "Set a reminder"]],
  ["schedule_task", ["Scheduling a task", "Scheduled a task"]],
  ["schedule_manage", ["Seeing to schedules", "Saw to schedules"]],
  ["set_timezone", ["Changing your time zone", "Changed your time zone"]],
  ["file_list", ["Listing files", "Listed files"]],
  ["file_read", ["Reading a file", "Read a file", "path"]],
  ["file_write", ["Writing a file", "Wrote a file", "path"]],
  ["file_edit", ["Editing a file", "Edited a file", "path"]],
  ["file_delete", ["Deleting a file", "Deleted a file", "path"]],
  ["file_grep", ["Searching files", "Searched files"]],
  ["knowledge_search", ["Searching your documents", "Searched your documents", "query"]],
  ["skill_load", ["Reading a skill", "Read a skill", "name"]],
  ["web_search", ["Searching the web", "Searched the web", "query"]],
  ["web_research", ["Researching on the web", "Researched on the web", "brief"]],
  ["web_fetch", ["Reading a page", "Read a page", "url"]],
  ["http_request", ["Sending a request", "Sent a request", "url"]],
  ["run_code", ["Running code", "Ran code"]],
  ["tool_search", ["Looking for a tool", "Looked for a tool"]],
  ["spawn_subagents", ["Working with helpers", "Worked with helpers"]],
  ["delegate", ["Asking other agents", "Asked other agents"]],
  ["task_start", ["Starting a background task", "Started a background task"]],
  ["task_manage", ["Seeing to background tasks", "Saw to background tasks"]],
]);

/** Labels for other tools. The tool's name is appended. */
const SURFACES: Record<Surface, Wording> = {
  terminal: ["Running", "Ran"],
  browser: ["Browsing with", "Browsed with", "url"],
  editor: ["Working on a file with", "Worked on a file with", "path"],
  search: ["Searching with", "Searched with", "query"],
  media: ["Working on media with", "Worked on media with"],
  action: ["Using", "Used"],
};

const MAX_SUBJECT_LENGTH = 200;

export interface CallWords {
  doing: string;
  done: string;
  subject: string | undefined;
}

export function wordsFor({ name, surface = "action", arguments: json }: ToolCall): CallWords {
  const known = TOOLS.get(name);
  const [doing, done, about] = known ?? SURFACES[surface];
  const tool = known ? "" : ` ${name}`;
  const subject = about && argumentIn(json, about)?.slice(0, MAX_SUBJECT_LENGTH);
  return { doing: doing + tool, done: done + tool, subject };
}

/** Reads a string argument from a call's JSON, which may be malformed. */
export function argumentIn(json: string, name: string): string | undefined {
  try {
    return JSON.parse(json)[name].trim() || undefined;
  } catch {
    return undefined;
  }
}
