import { Command } from "@commander-js/extra-typings";
import { stringify } from "yaml";
import type { Output } from "../../web/api/routes.ts";
import { connect } from "../connection.ts";
import { Failure } from "../failure.ts";
import { askLine, readStdin } from "../input.ts";
import { note, print, table } from "../output.ts";
import { positiveNumber } from "../program.ts";

/** What a row of the table needs. */
interface Item {
  id: string;
  text: string;
  kind?: string;
  type?: string;
  pinned?: boolean;
}

type Forgotten = Output<"POST /api/forget">;
type Memory = Output<"GET /api/memories">["memories"][number];

const PAGE = 500;

export const memory = new Command("memory").description("Search, add to and erase what Dormouse remembers");

memory
  .command("list")
  .description("List memories, the latest first")
  .option("--type <type>", "such as fact, preference or goal")
  .option("--tag <tag>")
  .option("--limit <count>", "at most this many", positiveNumber, 50)
  .action(async ({ limit, type, tag }) => {
    const api = connect();
    const memories: Memory[] = [];
    let before: number | undefined;
    do {
      const query = {
        type: type as Memory["type"] | undefined,
        tag,
        before,
        limit: Math.min(PAGE, limit - memories.length),
      };
      const page = await api.json("GET /api/memories", { query });
      memories.push(...page.memories);
      before = page.next;
    } while (before !== undefined && memories.length < limit);
    print({ memories, more: before !== undefined }, formatItems(memories));
    if (before !== undefined) note("There are more. Raise --limit to see them.");
  });

memory
  .command("search")
  .description("Search memories and past messages, as the agent does")
  .argument("<words...>")
  .option("--limit <count>", "at most this many", positiveNumber, 10)
  .action(async (words, { limit }) => {
    const result = await connect().json("GET /api/recall", {
      query: { q: words.join(" "), limit },
    });
    print(result, formatItems(result.hits));
    if (result.hits.length === 0) note("Nothing matches.");
  });

memory
  .command("show")
  .description("Show a memory with its versions, source and edges")
  .argument("<id>")
  .action(async (id) => {
    const found = await connect().json("GET /api/memories/{id}", { params: { id } });
    print(found, stringify(found).trimEnd());
  });

memory
  .command("add")
  .description("Store a fact, and print its id")
  .argument("[words...]", "read from stdin if left out")
  .option("--pin", "put it in every prompt")
  .option("--tag <tags...>")
  .action(async (words, { pin, tag }) => {
    const api = connect();
    const statement = words.join(" ") || (await readStdin());
    const body = { type: "fact" as const, statement, pinned: pin, tags: tag };
    const made = await api.json("POST /api/memories", { body });
    print(made, made.id);
  });

memory
  .command("forget")
  .description("Erase for good whatever holds a phrase, or one memory or message")
  .argument("[phrase...]")
  .option("--id <id>", "in place of a phrase")
  .option("--within", "match the phrase inside other words too")
  .option("--dry-run", "only show what would go")
  .option("-y, --yes", "do not ask first")
  .action(async (phrase, { id, within, dryRun, yes }) => {
    if (phrase.length > 0 === (id !== undefined)) throw new Failure("usage", "Give either a phrase or --id.");
    const api = connect();
    const target = id === undefined ? { text: phrase.join(" ") } : { id };
    const forget = (preview: boolean): Promise<Forgotten> =>
      api.json("POST /api/forget", { body: { ...target, within, preview } });
    if (dryRun || !yes) {
      const preview = await forget(true);
      const { items, erased, inside } = preview;
      const apart =
        inside &&
        `\n\nInside other words, erased only with --within (${inside.count}):\n${formatItems(inside.items)}`;
      const shown =
        `${formatItems(items)}\nThat would erase ${erased} in all.${apart ?? ""}${remarksOn(preview)}`.trim();
      if (dryRun || preview.erased === 0) return print(preview, shown);
      note(shown);
      const answer = await askLine("Erase for good? [y/N] ", "Nothing was erased. Add --yes to erase it.");
      if (!/^y(es)?$/i.test(answer)) throw new Failure("failed", "Nothing was erased.");
    }
    const result = await forget(false);
    print(result, `Erased ${result.erased}.${remarksOn(result)}`);
  });

function remarksOn({ kept, unsearched }: Forgotten): string {
  return [
    kept && `\nThese documents still hold it. Run this without --yes to replace them: ${kept.join(", ")}`,
    unsearched && `\nThese files could not be looked into: ${unsearched.join(", ")}`,
  ].join("");
}

function formatItems(items: readonly Item[]): string {
  return table(
    items.map(({ id, type, kind = "", pinned, text }) => [
      id,
      `${type ?? kind}${pinned ? ", pinned" : ""}`,
      text,
    ]),
  );
}
