import { expect, vi } from "vitest";

export const facts = (...statements) => statements.map((statement) => ({ type: "fact", statement }));

/** Scripts the two calls of write-back, which each cover several messages. */
export function scriptWriteBack(cheap) {
  const found = new Map();
  const verdicts = new Map();

  cheap.on("New, oldest first:", ({ question }) => {
    const idOf = (text, lines) =>
      /\((\w+)\)/.exec(
        lines.split("\n").find((line) => line.split(") ").slice(1).join(") ").includes(text)),
      )?.[1];
    const fresh = question.split("New, oldest first:")[1];
    const changes = [...verdicts]
      .filter(([text]) => fresh.includes(text))
      .map(([text, { stored, ...change }]) => ({
        ...change,
        new: idOf(text, fresh),
        old: idOf(stored, question) ?? "m_invented",
      }));
    return [JSON.stringify({ changes })];
  });
  cheap.on('\n1. "', async ({ question }) => {
    const memories = [];
    for (const [, from, quoted] of question.matchAll(/^(\d+)\. (".*")$/gm)) {
      const script = found.get(JSON.parse(quoted)) ?? [];
      const answer = typeof script === "function" ? await script(question) : script;
      if (!Array.isArray(answer)) return answer instanceof Response ? answer : [answer];
      memories.push(...answer.map((memory) => ({ ...memory, from })));
    }
    return [`Sure:\n\`\`\`json\n${JSON.stringify({ memories })}\n\`\`\``];
  });

  return {
    /** What is found in a message: memories, a whole answer, a Response, or a function of the request that gives one. */
    finds: (message, answer) => found.set(message, answer),
    /** The verdict on a new memory that holds `text`, against the older one that holds `stored`. */
    judges: (text, verdict, stored, rest = []) => verdicts.set(text, { verdict, stored, rest }),
    /** Has all of a user's messages read now. */
    settle: (user) =>
      vi.waitFor(
        async () => expect(await user.ok("POST", "/api/memories/write-back")).toEqual({ waiting: 0 }),
        {
          timeout: 45_000,
          interval: 100,
        },
      ),
  };
}
