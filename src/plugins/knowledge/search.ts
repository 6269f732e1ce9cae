import { eq } from "drizzle-orm";
import { type Actor, HTML, PDF, type StoredFile } from "../../actor/index.ts";
import { candidatesFor, keywords, postingsIn, queryForms, sortCandidates } from "../../cortex/index.ts";
import type { Base } from "./bases.ts";
import { indexSome, KNOWLEDGE_INDEX, needsIndexing, survey } from "./indexing.ts";
import type { Passage } from "./passages.ts";
import { passages } from "./tables.ts";

export interface Hit extends Passage {
  base: string;
  file: StoredFile;
  citation: string;
}

interface Results {
  hits: Hit[];
  /** Files that the search has not covered, or not all of. */
  pending: number;
  unreadable: number;
}

const MAX_TERMS = 64;

/** Does a slice of indexing first, if one is due, so that a file is found as soon as it has been written. */
export function searchBases(actor: Actor, bases: readonly Base[], query: string, limit: number): Results {
  const { db } = actor;
  const names = bases.map(({ name }) => name);
  let state = survey(actor);
  if (state.members.some(needsIndexing)) {
    indexSome(actor);
    state = survey(actor);
  }
  const members = state.members.filter(({ base }) => names.includes(base));
  const current = new Map(members.map((member) => [member.document?.key, member]));

  // A date in a query is words to find: when a file was stored says nothing about what it holds.
  const question = {
    terms: keywords(query).slice(0, MAX_TERMS),
    forms: queryForms(query),
    periods: [],
    onlyDates: false,
    aboutReplies: false,
  };
  // Like a memory, a passage is ranked on its own words, with no neighbours.
  const postings = {
    kind: "memory",
    ...postingsIn(db, { index: KNOWLEDGE_INDEX, table: "knowledge_passages", key: "key" }, names),
  } as const;
  const hits = new Map<string, Hit>();
  for (const { key } of sortCandidates(question, candidatesFor(question, [postings], limit).memory ?? [])) {
    const passage = db.select().from(passages).where(eq(passages.key, key)).get();
    const member = passage && current.get(passage.document);
    if (!member) continue;
    const { base, file } = member;
    hits.set(`${file.key} ${passage.offset}`, { ...passage, base, file, citation: cite(file, passage) });
    if (hits.size === limit) break;
  }
  return {
    hits: [...hits.values()],
    pending: members.filter(needsIndexing).length,
    unreadable: members.filter(({ file }) => file.fault).length,
  };
}

/** The lines of a page's text are not those of its file, so it is cited by its heading. */
function cite({ path, type }: StoredFile, { firstLine, lastLine, page, heading }: Passage): string {
  if (type === PDF) return `${path}, page ${page}`;
  if (type === HTML) return heading ? `${path}, under "${heading}"` : path;
  return firstLine === lastLine ? `${path}, line ${firstLine}` : `${path}, lines ${firstLine}-${lastLine}`;
}
