import type { ActorTool } from "../../actor/index.ts";
import { getToolSchema } from "../../agent/index.ts";
import { hash } from "../../platform/index.ts";
import type { Intent, PinnedTool } from "../compiler/intent.ts";
import type { Pin, PlanSkill } from "../script/skill.ts";

export interface Pinning<Pinned> {
  pinned: Pinned[];
  faults: string[];
}

/** Changes when a tool's arguments or effect do, or anything that its server says of it. */
export function hashToolSchema(tool: ActorTool): string {
  const { name, version, effect = "external" } = tool;
  // A remote tool's version is a hash of its whole definition, while `jsonSchema` is only what the user has accepted.
  return hash("tool schema", name, effect, version ?? JSON.stringify(getToolSchema(tool)));
}

/** A version label does not show whether a tool has changed, so each pin becomes the hash of the tool as it is now. */
export function pinTools({ tools: pins }: PlanSkill, tools: readonly ActorTool[]): Pinning<PinnedTool> {
  return pinEach(pins, (pin) => {
    const tool = tools.find((each) => toolPath(each) === pin.path);
    if (!tool) return `It needs ${pin.uri}, which this conversation does not have.`;
    const schemaHash = hashToolSchema(tool);
    const wanted = hashIn(pin);
    if (wanted && !schemaHash.startsWith(wanted))
      return `${pin.uri} has changed, and is now @sha256:${schemaHash}.`;
    return { uri: pin.uri, name: tool.name, schemaHash };
  });
}

/** For a tool that no skill names. */
export function toPinnedTool(tool: ActorTool): PinnedTool {
  const schemaHash = hashToolSchema(tool);
  return { uri: `matrix://${toolPath(tool)}@sha256:${schemaHash}`, name: tool.name, schemaHash };
}

export function pinSubSkills(
  { subSkills }: PlanSkill,
  library: () => readonly { skill: PlanSkill }[],
): Pinning<Intent["subSkills"][number]> {
  const known = subSkills.length > 0 ? library() : [];
  return pinEach(subSkills, (pin) => {
    const found = known.find(({ skill }) => pin.path === `skill/${skill.id}`);
    if (!found) return `It needs ${pin.uri}, which is not installed.`;
    const { id, version, hash } = found.skill;
    const wanted = hashIn(pin);
    if (wanted ? hash.startsWith(wanted) : pin.version === version) return { id, version, hash };
    return `It needs ${pin.uri}, and the one installed is @${wanted ? `sha256:${hash}` : version}.`;
  });
}

function pinEach<Pinned extends object>(
  pins: readonly Pin[],
  pinOne: (pin: Pin) => Pinned | string,
): Pinning<Pinned> {
  const pinning: Pinning<Pinned> = { pinned: [], faults: [] };
  for (const pin of pins) {
    const result = pinOne(pin);
    if (typeof result !== "string") pinning.pinned.push(result);
    else if (!pin.optional) pinning.faults.push(result);
  }
  return pinning;
}

function toolPath({ name, ownName }: ActorTool): string {
  const split = name.indexOf("__");
  if (split < 0) return `tool/builtin/${name}`;
  return `tool/mcp/${name.slice(0, split)}/${ownName ?? name.slice(split + 2)}`;
}

function hashIn({ version }: Pin): string | undefined {
  return /^sha256[:-](.+)$/i.exec(version)?.[1]?.toLowerCase();
}
