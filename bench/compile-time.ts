import { randomUUID } from "node:crypto";
import { checkSkill } from "../src/intent/script/check.ts";
import { call, newUser } from "./api.ts";
import { percentile, round } from "./statistics.ts";
import { startWorkerd } from "./workerd.ts";

const SCALES = [1, 2, 5, 10, 100];
const ROUNDS = 200;
/** With this many parts a skill is about the size of a built-in one. */
const USUAL_PARTS = 3;

/** The time to check and hash a skill as it grows, in this process and through the Worker's API. */
export async function measureCompileTime(): Promise<void> {
  const settings = { AUTH_SECRET: randomUUID() };
  const workerd = await startWorkerd(settings);
  try {
    const { token } = await newUser(settings);
    const sizes = SCALES.map((scale) => ({
      scale,
      source: buildSkill(scale * USUAL_PARTS),
      here: [] as number[],
      api: [] as number[],
    }));
    for (let turn = -ROUNDS / 4; turn < ROUNDS; turn++) {
      for (const { source, here, api } of sizes) {
        const start = performance.now();
        const checked = checkSkill(source);
        const between = performance.now();
        const { hash } = await call<{ hash: string }>(`${workerd.dormouse}/api/skills/compile`, token, {
          source,
        });
        if (!("skill" in checked) || checked.skill.hash !== hash)
          throw new Error("The Worker gave another hash.");
        if (turn < 0) continue;
        here.push(between - start);
        api.push(performance.now() - between);
      }
    }
    const rows = sizes.map(({ scale, source, here, api }) => {
      const kilobytes = Buffer.byteLength(source) / 1024;
      const row = {
        KB: round(kilobytes, 1),
        "compiler p50": round(percentile(here, 0.5)),
        "per KB": round(percentile(here, 0.5) / kilobytes, 3),
        "API p50": round(percentile(api, 0.5)),
      };
      return [`${scale}×`, row];
    });
    console.log("Compiling a skill, in ms");
    console.table(Object.fromEntries(rows));
  } finally {
    await workerd.stop();
  }
}

/** Every section grows, so that a look-up from one into another would show if it were not constant. */
function buildSkill(parts: number): string {
  const each = (write: (n: number) => string): string =>
    Array.from({ length: parts }, (_, n) => write(n)).join("\n");
  return `§SKILL
id=growing
version=1.0.0
mcl.verbs=find build
§INPUTS
${each((n) => `slot topic${n}: string\n  required\n  hint="What part ${n} is about"\nslot depth${n}: enum<quick|thorough>\n  default=quick`)}
§CORTEX
reads=Fact Preference
§TOOLS
${each((n) => `matrix://tool/mcp/library/search${n}@1.0.0`)}
§SUB_SKILLS
none
§PROCEDURE
${each(
  (n) => `on slot.depth${n}=thorough
  kind=summarize
  prompt
    system="Read five sources on {slot.topic${n}}, and say where they disagree."
    user="{prose}\\n{cortex.bundle}"
  end
  resolve slot.topic${n} <- cortex.find(type=Fact, near=slot.topic${n}.prose, limit=3)
  on confidence<0.75
    clarify slot.topic${n}
      prompt="What should part ${n} find out?"
    end
  end
end`,
)}
§OUTPUTS
${each((n) => `slot brief${n}: File`)}
§FAILURE_MODES
${each((n) => `unreadable${n}\n  action=retry\n  reason=tool_failure`)}
`;
}
