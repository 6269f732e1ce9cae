import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { Command } from "@commander-js/extra-typings";
import {
  checkSkill,
  describeDiagnostics,
  MAX_SKILL_BYTES,
  type SkillCheck,
  TOO_LARGE,
} from "../../src/intent/script/check.ts";
import { print as printTree } from "../../src/intent/script/printer.ts";
import { EXIT, Failure } from "../failure.ts";
import { readStdin } from "../input.ts";
import { isJson, note, print } from "../output.ts";

const WHAT = "a SKILL.mtx, its folder, or - for stdin";

export const skill = new Command("skill").description("Work on MatrixScript skills, with no server");

skill
  .command("check")
  .description("Give each skill's hash, or all its errors")
  .argument("<files...>", WHAT)
  .action(async (files) => {
    for (const file of files) {
      const checked = await checkFile(file);
      if ("skill" in checked) {
        const { id, version, hash } = checked.skill;
        print({ file, id, version, hash }, `${id}@${version} is valid. Its hash is ${hash}.`);
        continue;
      }
      process.exitCode = EXIT.failed;
      if (isJson()) print({ file, errors: checked.faults }, "");
      else for (const fault of checked.faults) note(`${file}: ${describeDiagnostics([fault])}`);
    }
  });

skill
  .command("print")
  .description("Print a skill in the standard layout, with its hash and without its comments")
  .argument("<file>", WHAT)
  .action(async (file) => {
    const checked = await checkFile(file);
    if ("faults" in checked) throw new Failure("failed", describeDiagnostics(checked.faults));
    const source = `${printTree(checked.tree)}\n§HASH\nsha256=${checked.skill.hash}`;
    print({ source }, source);
  });

async function checkFile(given: string): Promise<SkillCheck> {
  if (given === "-") return checkSkill(await readStdin());
  const missing = (path: string) => (): never => {
    throw new Failure("usage", `There is no file ${path}.`);
  };
  const path = (await stat(given).catch(missing(given))).isDirectory() ? join(given, "SKILL.mtx") : given;
  if ((await stat(path).catch(missing(path))).size > MAX_SKILL_BYTES) return { faults: [TOO_LARGE] };
  const bytes = await readFile(path);
  if (!isUtf8(bytes)) throw new Failure("failed", `${path} is not UTF-8 text. Save it as UTF-8.`);
  return checkSkill(bytes.toString());
}
