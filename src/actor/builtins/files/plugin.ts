import { Buffer } from "node:buffer";
import { isSmallModel } from "../../../agent/context/small-model.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import type { TurnContext, TurnExtras } from "../../interfaces/tool.ts";
import { isDefaultPersona, readPersona } from "../../workspace/persona.ts";
import { formatReadCall, formatTextPage } from "../../workspace/results.ts";
import { filesCommand } from "./command.ts";
import { fileEndpoints } from "./endpoints.ts";
import { fileGrep, fileList, fileRead } from "./reading-tools.ts";
import { undoableFile } from "./undo.ts";
import { fileDelete, fileEdit, fileWrite } from "./writing-tools.ts";

/** For each of the two files. */
const PERSONA_SHARE = 0.05;
const MAX_PERSONA_TOKENS = 4000;

export const files: Plugin = {
  name: "files",
  priority: 1,
  tools: [fileRead, fileList, fileWrite, fileEdit, fileGrep, fileDelete],
  commands: [filesCommand],
  data: { undo: [undoableFile] },
  on: { prepareTurn: (context) => (context.private ? persona(context) : undefined) },
  http: { endpoints: fileEndpoints },
};

function persona({ actor, windowTokens }: TurnContext): TurnExtras {
  const tokens = Math.min(MAX_PERSONA_TOKENS, windowTokens * PERSONA_SHARE);
  const present = readPersona(actor.db).filter(
    ({ path, text }) =>
      /\S/.test(text) && !(isSmallModel(windowTokens) && isDefaultPersona(path, Buffer.from(text))),
  );
  const quoted = present.map(
    ({ path, text }) =>
      `From your file ${path}:\n${formatTextPage(text, formatReadCall(path), 0, tokens).trim()}`,
  );
  return { instructions: quoted.join("\n\n"), untrusted: present.some(({ untrusted }) => untrusted) };
}
