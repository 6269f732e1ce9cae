// A provider that charges for tokens, with a prompt cache, and a model that does its background work in earnest.
import { startInstantModel } from "../instant-model.ts";

const CHARACTERS_PER_TOKEN = 4;
const MIN_CACHED_TOKENS = 1024;
/** In dollars a token. */
export const PRICES = { fresh: 3e-6, cached: 0.3e-6, output: 15e-6 };
/** One message in so many holds something worth remembering. */
const MESSAGES_PER_MEMORY = 3;

interface Request {
  tools?: object[];
  messages: { role: string; content: string }[];
}

export interface Call {
  kind: "turn" | "write-back" | "summary";
  fresh: number;
  cached: number;
  output: number;
}

export interface Provider {
  url: string;
  calls: Call[];
  /** What the next turn is answered with. */
  answer: string;
  /** All the text of the last turn's messages. */
  prompt: string;
  emptyCache(): void;
}

export async function startProvider(): Promise<Provider> {
  let earlier: string[] = [];
  let messagesRead = 0;
  const provider: Provider = {
    calls: [],
    answer: "",
    prompt: "",
    emptyCache() {
      earlier = [];
    },
    url: await startInstantModel((body) => {
      const { tools, messages } = JSON.parse(body) as Request;
      const [system = "", question = ""] = [messages[0]?.content, messages.at(-1)?.content];
      const kind = tools ? "turn" : /\bJSON\b/.test(system) ? "write-back" : "summary";
      if (kind === "turn") provider.prompt = messages.map(({ content }) => content).join("\n");
      const content = {
        turn: () => provider.answer,
        "write-back": () => writeBack(system, question, () => messagesRead++ % MESSAGES_PER_MEMORY === 0),
        summary: () => summary(system, question),
      }[kind]();

      const text = JSON.stringify(tools ?? []) + JSON.stringify(messages);
      const shared = tokensIn(Math.max(0, ...earlier.map((other) => sharedLength(text, other))));
      const cached = shared >= MIN_CACHED_TOKENS ? shared : 0;
      earlier.push(text);
      provider.calls.push({
        kind,
        fresh: tokensIn(text.length) - cached,
        cached,
        output: tokensIn(content.length),
      });
      return { content };
    }),
  };
  return provider;
}

/** Memories are cut from the messages' own words, and none changes an earlier one, so the profile grows all month. */
function writeBack(system: string, question: string, isWorthKeeping: () => boolean): string {
  if (system.includes("verdict")) return JSON.stringify({ verdict: "new", changes: [] });
  const memories = [...question.matchAll(/^(?:(\d+)\. |Latest, )[^"\n]*(".*")$/gm)]
    .filter(isWorthKeeping)
    .map(([, from = "1", quoted = '""']) => {
      const words = (JSON.parse(quoted) as string).split(/\s+/);
      const terms = system.includes('"terms"') ? words.slice(-5) : undefined;
      return {
        from: Number(from),
        type: "fact",
        statement: words.slice(0, 14).join(" "),
        importance: 5,
        terms,
      };
    });
  return JSON.stringify({ memories });
}

/** As many words as it is allowed, or a fifth of what it was given if that is less. */
function summary(system: string, question: string): string {
  const words = question.split(/\s+/);
  const allowed = Number(/at most (\d+) words/.exec(system)?.[1]);
  return words.slice(-Math.ceil(Math.min(allowed, words.length / 5))).join(" ");
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

function tokensIn(characters: number): number {
  return Math.ceil(characters / CHARACTERS_PER_TOKEN);
}
