import { parseArgs } from "node:util";
import { createOperator, TARGET_OPTIONS, TARGET_USAGE } from "../operator/api.ts";
import { command } from "../system/command.ts";
import { typed } from "../system/paths.ts";

const USAGE = `Usage: ${typed("invite")} [@name:example.org] [options]

Prints a link that signs up one person, or lets that Matrix user in.

  --plan      The plan that the link gives
  --operator  Makes whoever uses the link an operator
${TARGET_USAGE}`;

command(async (args) => {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { ...TARGET_OPTIONS, plan: { type: "string" }, operator: { type: "boolean" } },
  });
  if (values.help) return console.log(USAGE);
  const { plan, operator } = values;
  const [person] = positionals;
  const { ask } = await createOperator(values);
  if (person === undefined) {
    const { url, expiresAt } = await ask<{ url: string; expiresAt: string }>("POST", "invitations", {
      plan,
      operator,
    });
    return console.log(
      `This link signs up one ${operator ? "operator" : "person"}, until ${expiresAt}:\n${url}`,
    );
  }
  if (!/^@[^:\s]+:\S+$/.test(person))
    throw new Error(`"${person}" is not a Matrix user id, such as @name:example.org.`);
  if (operator) throw new Error("An operator signs in on the web, so --operator takes no Matrix user.");
  const { account } = await ask<{ account: string }>("POST", "identities", {
    issuer: "matrix",
    subject: person,
  });
  if (plan) await ask("PATCH", `accounts/${account}`, { plan });
  console.log(`${person} can now invite Dormouse to a room.`);
});
