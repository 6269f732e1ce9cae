import { z } from "zod";
import { type Endpoint, endpoint } from "../../actor/index.ts";
import { UserError } from "../../platform/index.ts";
import type { PlanSkill } from "../script/skill.ts";

const Summary = z.object({
  hash: z.string(),
  id: z.string(),
  version: z.string(),
  display: z.string(),
  description: z.string(),
  verbs: z.array(z.string()),
  tools: z.array(z.string()),
});

const compile = endpoint({
  method: "post",
  path: "/api/skills/compile",
  summary:
    "Check a SKILL.mtx and give its hash, or each error with its line, column and rule. Nothing is stored",
  body: z.object({ source: z.string() }),
  response: Summary,
  async run(_actor, { body }) {
    const { checkSkill, describeDiagnostics } = await import("../script/check.ts");
    const checked = checkSkill(body.source);
    if ("faults" in checked) throw new UserError("invalid", describeDiagnostics(checked.faults));
    return toSkillSummary(checked.skill);
  },
});

const list = endpoint({
  method: "get",
  path: "/api/plan-skills",
  summary: "List the skills that plans are made from, and say what is wrong with those that do not compile",
  response: z.object({
    skills: z.array(Summary.extend({ origin: z.string(), untrusted: z.boolean(), source: z.string() })),
    failed: z.array(z.object({ path: z.string(), cause: z.string() })),
  }),
  async run(actor) {
    const { skills, failed } = (await import("./library.ts")).listSkills(actor, { private: true });
    return {
      skills: skills.map(({ skill, ...held }) => ({ ...toSkillSummary(skill), ...held })),
      failed: failed.map(({ path, cause }) => ({ path, cause })),
    };
  },
});

export const skillEndpoints: Endpoint[] = [compile, list];

function toSkillSummary(skill: PlanSkill): z.infer<typeof Summary> {
  const { hash, id, version, display, description, verbs, tools } = skill;
  return { hash, id, version, display, description, verbs, tools: tools.map(({ uri }) => uri) };
}
