import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import { deserializeMessage, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import { execa, type Subprocess } from "execa";
import { note } from "../output.ts";
import type { Launch } from "./servers-file.ts";

const GRACE_MS = 1000;

/**
 * A server's process, in a group of its own. With the SDK's transport it would share ours, so Ctrl-C would end it in
 * the middle of a call, and ending `npx` would leave behind what that started.
 */
export class Child implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Resolves to a sentence on how the server ended, once all its processes are gone. */
  readonly ended: Promise<string>;
  readonly #process: Subprocess;

  constructor({ name, command, args, env, cwd }: Launch) {
    if (!existsSync(cwd)) throw new Error(`There is no folder ${cwd}.`);
    const child = execa(command, args, {
      cwd,
      // Only variables such as PATH and HOME are inherited, so no server sees DORMOUSE_API_KEY.
      env: { ...getDefaultEnvironment(), ...env },
      extendEnv: false,
      killDescendants: true,
      forceKillAfterDelay: GRACE_MS,
      buffer: false,
      reject: false,
    });
    this.#process = child;
    const log = (line: string): void => note(`[${name}] ${line}`);
    createInterface(child.stderr).on("line", log);
    createInterface(child.stdout).on("line", (line) => {
      try {
        this.onmessage?.(deserializeMessage(line));
      } catch {
        log(line);
      }
    });
    child.nodeChildProcess.on("exit", () => {
      child.kill("SIGKILL");
      // A daemon that it started may hold the pipes open for ever.
      for (const pipe of child.stdio) setTimeout(() => pipe?.destroy(), GRACE_MS).unref();
    });
    this.ended = child
      .then(({ code, exitCode, signal, originalMessage }) => {
        if (code === "ENOENT") return `There is no program "${command}". Its arguments belong under "args".`;
        if (signal) return `It was ended by ${signal}.`;
        return exitCode === undefined ? String(originalMessage) : `It exited with status ${exitCode}.`;
      })
      .finally(() => this.onclose?.());
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    const { stdin } = this.#process;
    if (stdin?.writable) stdin.write(serializeMessage(message));
  }

  /** Closes the server's input, as the protocol says, and sends a signal only if it does not exit. */
  async close(): Promise<void> {
    this.#process.stdin?.end();
    if (!(await Promise.race([this.ended, sleep(GRACE_MS, "", { ref: false })]))) this.#process.kill();
    await this.ended;
  }
}
