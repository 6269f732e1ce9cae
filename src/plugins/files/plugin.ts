import { Buffer } from "node:buffer";
import type { Equipment, TurnContext } from "../../actor/interfaces/tool.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { isSeed, readPersona } from "../../actor/workspace/persona.ts";
import { pieceOf, readCall } from "../../actor/workspace/results.ts";
import { isSmallModel } from "../../agent/context/small-model.ts";
import { filesCommand } from "./command.ts";
import { endpoints } from "./endpoints.ts";
import { fileGrep, fileList, fileRead } from "./reading-tools.ts";
import { undoableFile } from "./undo.ts";
import { fileDelete, fileEdit, fileWrite } from "./writing-tools.ts";

/** For each of the two files. */
const PERSONA_SHARE = 0.05;
const MOST_PERSONA_TOKENS = 4000;

export const files: Plugin = {
name: "files",
priority: 1,
tools: [fileRead, fileList, fileWrite, fileEdit, fileGrep, fileDelete],
commands: [filesCommand],
data: { undo: [undoableFile] },
on: { prepareTurn: (context) => (context.private ? persona(context) : undefined) },
http: { endpoints },
};

function persona({ actor, windowTokens }: TurnContext): Equipment {
  const tokens = Math.min(MOST_PERSONA_TOKENS, windowTokens * PERSONA_SHARE);
  const present = readPersona(actor.db).filter(
    ({ path, text }) => /\S/.test(text) && !(isSmallModel(windowTokens) && isSeed(path, Buffer.from(text))),
  );
  return {
    instructions: present
      .map(({ path, text }) => `From your file ${path}:\n${pieceOf(text, readCall(path), 0, tokens).trim()}`)
      .join("\n\n"),
    untrusted: present.some(({ untrusted }) => untrusted),
  };
}
