// A guide as the model is given it: a page at a time, after what holds for this deployment.
import type { Feature } from "../../actor/index.ts";
import { estimateTokens } from "../../cortex/index.ts";
import { GUIDES } from "./guides.ts";
import { type Section, sectionsIn, slug } from "./sections.ts";

const OVERVIEW = "overview";
const ABOUT_LINKS = [OVERVIEW, "linking", "telegram", "matrix-chat"];

interface Wanted {
  guide?: string | null | undefined;
  section?: string | null | undefined;
}

interface Deployment {
  features: readonly Feature[];
  /** The channels that the user has linked. A shared room is not told. */
  linked: readonly string[] | undefined;
}

/** A name that fits nothing gets the nearest useful text, which saves the model a call. */
export function readGuide(wanted: Wanted, { features, linked }: Deployment, tokens: number): string {
  const [given = "", anchor] = (wanted.guide || OVERVIEW).split("#");
  const found = findGuide(given);
  const name = found ?? OVERVIEW;
  const heading = found && (wanted.section || anchor);
  const sections = sectionsIn(GUIDES.get(name) ?? "", tokens);
  const start = heading ? findSection(sections, heading) : 0;
  const page = pageFrom(sections, Math.max(0, start), tokens, start > 0);
  const others = sections.filter((section) => !page.includes(section)).map(({ title }) => title);
  return [
    !found && `There is no guide "${given}". This one lists them.`,
    start < 0 && `It has no section "${heading}", so this is its start.`,
    deploymentNote(features.filter(({ guides }) => name === OVERVIEW || guides.includes(name))),
    linked?.length &&
      ABOUT_LINKS.includes(name) &&
      `The user has already linked: ${[...new Set(linked)].join(", ")}.`,
    ...page.map(({ text }) => text),
    others.length > 0 && `[Other sections of "${name}": ${others.join("; ")}]`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function findGuide(given: string): string | undefined {
  const wanted = slug(given.replace(/^.*\/|\.md$/g, ""));
  if (GUIDES.has(wanted)) return wanted;
  return wanted ? GUIDES.keys().find((name) => name.startsWith(wanted)) : OVERVIEW;
}

function findSection(sections: readonly Section[], heading: string): number {
  const wanted = slug(heading);
  const exact = sections.findIndex(({ title }) => slug(title) === wanted);
  return exact >= 0 ? exact : sections.findIndex(({ title }) => slug(title).includes(wanted));
}

/** One section if that was asked for, or else as many as fit. */
function pageFrom(sections: readonly Section[], start: number, tokens: number, alone: boolean): Section[] {
  const page: Section[] = [];
  let used = 0;
  for (const section of sections.slice(start)) {
    used += estimateTokens(section.text);
    if (page.length > 0 && (alone || used > tokens)) break;
    page.push(section);
  }
  return page;
}

function deploymentNote(features: readonly Feature[]): string {
  const lines = features.map(({ name, on, address, note }) => {
    const state = on ? `on${address ? ` (${address})` : ""}` : "off, and only the operator can switch it on";
    return `- ${name}: ${state}. ${note}`;
  });
  return lines.length > 0 ? ["In this deployment:", ...lines].join("\n") : "";
}
