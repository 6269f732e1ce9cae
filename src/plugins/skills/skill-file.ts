// The Agent Skills format: https://agentskills.io/specification

import { z } from "zod";
import { readYaml } from "../../platform/formats/yaml.ts";

export interface SkillFile {
  description: string;
  /** Where the instructions start. */
  bodyStart: number;
}

/** Every skill of the workspace is read before a turn starts. */
const MAX_FRONT_TOKENS = 1000;
const FRONT_MATTER = /^\s*---[ \t]*$(.*?)^---[ \t]*$\s*/msy;

const Text = z
  .string({ error: ({ input }) => (input === undefined ? "is missing" : "must be a text") })
  .trim();

export const SkillName = Text.normalize("NFC")
  .max(64, "can have at most 64 characters")
  .regex(
    /^[\p{Ll}\p{Lo}\p{N}]+(-[\p{Ll}\p{Lo}\p{N}]+)*$/u,
    "must be lower-case letters and digits, with single hyphens between",
  );

export const Description = Text.min(1, "is empty").max(1024, "can have at most 1024 characters");

/** Other fields are let be. `allowed-tools` grants nothing here: only the owner approves calls. */
const Fields = z.object(
  { name: SkillName, description: Description },
  "The front matter must have a name and a description",
);

/** Throws the cause if the file is malformed. */
export async function parseSkill(folder: string, text: string): Promise<SkillFile> {
  const { 0: whole, 1: front } = new RegExp(FRONT_MATTER).exec(text) ?? [];
  if (whole === undefined || front === undefined)
    throw new Error('It must start with front matter: a name and a description between two lines of "---".');
  // A skill that was copied from a web page has no-break spaces, which YAML does not take for spaces.
  const fields = Fields.safeParse(await parseYaml(front.replace(/\r\n?/g, "\n").replaceAll("\u00a0", " ")));
  if (!fields.success)
    throw new Error(
      `${fields.error.issues.map(({ path, message }) => [...path, message].join(" ")).join("; ")}.`,
    );
  const { name, description } = fields.data;
  if (name !== folder) throw new Error(`name is "${name}", and must be that of its folder, "${folder}".`);
  return { description: description.replace(/\s+/g, " "), bodyStart: whole.length };
}

function parseYaml(source: string): Promise<unknown> {
  // In the failsafe schema every value is text, so a skill may be named 2024.
  return readYaml(source, { schema: "failsafe", maxTokens: MAX_FRONT_TOKENS }).catch(({ message }: Error) => {
    throw new Error(`Its front matter is not YAML: ${message}. A value that holds ": " needs quotes.`);
  });
}
