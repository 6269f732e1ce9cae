import { shortId } from "../../platform/hash.ts";
import type { ModelRequest } from "../model.ts";
import { hasParameters } from "../schema/wire-tools.ts";
import { parseArguments, type ToolCall } from "../transcript.ts";
import type { OpaqueFields, Quirks } from "./providers/quirks.ts";

/** A piece of a tool call. Providers leave out, repeat and reuse each of these fields. */
export interface CallFragment {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown } | null;
  extra_content?: unknown;
}

export interface StreamedCall extends ToolCall {
  index: number | undefined;
  fields: OpaqueFields;
}

export function getFragmentArguments(fragment: CallFragment): string {
  const given = fragment.function?.arguments ?? "";
  return typeof given === "string" ? given : JSON.stringify(given);
}

/** Adds a fragment to the call that it continues, or begins a call with it. */
export function addFragment(calls: StreamedCall[], fragment: CallFragment): void {
  const index = fragment.index ?? undefined;
  const part = {
    id: String(fragment.id ?? ""),
    name: String(fragment.function?.name ?? ""),
    arguments: getFragmentArguments(fragment),
  };
  const hasItsId = ({ id }: ToolCall): boolean => id !== "" && id === part.id;
  const near = calls.filter((call) => index === undefined || call.index === index);
  let call = near.findLast(hasItsId) ?? near.at(-1) ?? (part.name ? undefined : calls.findLast(hasItsId));

  // Some send a finished call once more at the end, which must not run it twice.
  if (call && hasItsId(call) && part.name && part.arguments === call.arguments && parseArguments(call))
    return;
  if (!call || beginsAnother(call, part)) {
    call = { id: "", name: "", arguments: "", index, fields: {} };
    calls.push(call);
  }
  call.id ||= part.id;
  call.name ||= part.name;
  call.arguments += part.arguments;
  if (fragment.extra_content) call.fields.extra_content = fragment.extra_content;
}

function beginsAnother(call: ToolCall, part: ToolCall): boolean {
  if (!part.name || !call.name) return false;
  if (part.name !== call.name || (part.id && call.id && part.id !== call.id)) return true;
  return part.arguments.trimStart().startsWith("{") && parseArguments(call) !== undefined;
}

/** Gives each call an id that no other in the window has, and `{}` where no arguments can mean nothing else. */
export function finishCalls(
  calls: readonly StreamedCall[],
  { entries, tools }: Pick<ModelRequest, "entries" | "tools">,
  quirks: Quirks,
  cutOff: boolean,
): StreamedCall[] {
  const taken = new Set(entries.flatMap((entry) => (entry.role === "tool" ? entry.call : [])));
  return calls.map((call) => {
    const id = call.id && !taken.has(call.id) ? call.id : shortId("call");
    taken.add(id);
    const tool = tools.find(({ name }) => name === call.name);
    const blank = !cutOff && /^\s*(null\s*)?$/.test(call.arguments);
    const empty = blank && tool && (quirks.blankIsEmptyObject || !hasParameters(tool));
    return { ...call, id, arguments: empty ? "{}" : call.arguments };
  });
}
