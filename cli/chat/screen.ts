import { styleText } from "node:util";
import { harmless } from "../output.ts";
import type { RunEvent } from "./events.ts";

/** Shows a reply in the terminal as it streams in. */
export class Screen {
  #shown = "";
  #midLine = false;

  show(event: RunEvent): void {
    if (event.event === "delta") this.#write(event.data.text);
    else if (event.event === "tool_call") this.#remark(event.data.name);
    else if (event.event === "reset") this.#startAgain();
  }

  finish(text: string): void {
    if (!text.startsWith(this.#shown)) this.#startAgain();
    this.#write(text.slice(this.#shown.length));
    this.#endLine();
  }

  #write(text: string): void {
    this.#shown += text;
    process.stdout.write(harmless(text));
    if (text) this.#midLine = !text.endsWith("\n");
  }

  #startAgain(): void {
    if (this.#shown) this.#remark("starting again");
    this.#shown = "";
  }

  #remark(text: string): void {
    this.#endLine();
    console.log(styleText("dim", `[${harmless(text)}]`));
  }

  #endLine(): void {
    if (this.#midLine) console.log();
    this.#midLine = false;
  }
}
