import { createInterface } from "node:readline";
import { Command } from "@commander-js/extra-typings";
import type { Api } from "../api.ts";
import { type ChatOptions, converse } from "../chat/turn.ts";
import { connect } from "../connection.ts";
import { EXIT, Failure, toFailure } from "../failure.ts";
import { isPiped, readStdin } from "../input.ts";
import { note, printFailure } from "../output.ts";

const EXIT_AFTER = {
  completed: 0,
  waiting: EXIT.waiting,
  incomplete: EXIT.incomplete,
  stopped: EXIT.incomplete,
  failed: EXIT.failed,
};

/** Lines that arrive this close together were pasted, and form one message. */
const PASTE_MS = 30;

export const chat = new Command("chat")
  .description("Talk to an agent. With a message, or text on stdin, it answers once and exits")
  .argument("[message...]", "piped text is added to it")
  .option("-c, --conversation <name>", "any name", "cli")
  .option("--agent <name>", "becomes the conversation's agent or team")
  .option("--model <name>", "becomes the conversation's model")
  .action(async (words, options) => {
    const api = connect();
    if (words.length === 0 && process.stdin.isTTY) return interact(api, options);
    const piped = words.length === 0 || isPiped() ? await readStdin() : "";
    const message = [words.join(" "), piped.trimEnd()].filter(Boolean).join("\n\n");
    if (!/\S/.test(message)) throw new Failure("usage", "There is no message, in the arguments or on stdin.");
    process.exitCode = EXIT_AFTER[await converse(api, message, options)];
  });

async function interact(api: Api, first: ChatOptions): Promise<void> {
  await api.send("GET /api/me");
  note(`This is the conversation "${first.conversation}". /help lists the commands, and Ctrl-D leaves.`);
  const history: string[] = [];
  let options = first;
  for (
    let message = await readMessage(history);
    message !== undefined;
    message = await readMessage(history)
  ) {
    if (/^[/!](exit|quit)$/i.test(message)) return;
    if (message === "") continue;
    try {
      await converse(api, message, options);
      // Sending --agent and --model with each message would undo a later /model.
      options = { conversation: first.conversation };
    } catch (error) {
      if (toFailure(error).code === "unauthorized") throw error;
      printFailure(error);
    }
  }
}

/** Returns undefined when the user quits. The terminal is released between messages, so that Ctrl-C can stop a turn. */
function readMessage(history: string[]): Promise<string | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, prompt: "\n> ", history });
  const lines: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  return new Promise((resolve) => {
    terminal.on("line", (line) => {
      lines.push(line);
      clearTimeout(timer);
      // A paste that does not end in a line break waits for Enter.
      timer = setTimeout(() => terminal.line === "" && terminal.close(), PASTE_MS);
    });
    terminal.on("SIGINT", () => {
      lines.length = 0;
      terminal.close();
    });
    terminal.on("close", () => resolve(lines.length > 0 ? lines.join("\n").trim() : undefined));
    terminal.prompt();
  });
}
