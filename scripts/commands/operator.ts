import { parseArgs } from "node:util";
import { describeUsage, type UsageTotals } from "../../src/actor/billing/usage-wording.ts";
import { createOperator, type Operator, TARGET_OPTIONS, TARGET_USAGE } from "../operator/api.ts";
import { command } from "../system/command.ts";
import { typed } from "../system/paths.ts";

const USAGE = `Usage: ${typed("operator")} ACTION [WHO] [options]

  token                 Print a token for /api/operator, good for 15 minutes
  usage [WHO]           Show the tokens that you pay for and their cost, for everyone or one account
  health                Try each service, and the model for a tool call, an image and a cache hit
  accept-key            Give up what a lost ENCRYPTION_KEY protects, and end the warning about the new one
  reset WHO             Make a link that sets a new password
  suspend, restore WHO  Stop an account from being used, or let it go on
  grant, dismiss WHO    Make an account an operator, or an ordinary user again

WHO is an email address, a Matrix user id or an account id.

${TARGET_USAGE}`;

const CHANGES = new Map([
  ["suspend", { change: { suspended: true }, now: "suspended" }],
  ["restore", { change: { suspended: false }, now: "no longer suspended" }],
  ["grant", { change: { operator: true }, now: "an operator" }],
  ["dismiss", { change: { operator: false }, now: "no longer an operator" }],
]);

interface Account {
  id: string;
  label: string;
  createdAt: string;
}

interface Usage {
  days: (UsageTotals & { day: string })[];
  heaviest: (UsageTotals & { account: string; label: string })[];
}

const DAYS_SHOWN = 30;

command(async (args) => {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: TARGET_OPTIONS });
  if (values.help) return console.log(USAGE);
  const [action = "", who] = positionals;
  if (action === "token") return console.log((await createOperator(values)).token);
  if (action === "usage") return printUsage(await createOperator(values), who);
  if (action === "health") return printHealth(await createOperator(values));
  if (action === "accept-key") {
    await (await createOperator(values)).ask("POST", "encryption-key/accept");
    return console.log("The present ENCRYPTION_KEY is accepted. Users have to enter their secrets again.");
  }
  const wanted = CHANGES.get(action);
  if (!who || !(wanted || action === "reset")) throw new Error(USAGE);

  const operator = await createOperator(values);
  const { id, createdAt } = await findAccount(operator, who);
  if (wanted) {
    await operator.ask("PATCH", `accounts/${id}`, wanted.change);
    return console.log(`${who}, who signed up at ${createdAt}, is ${wanted.now}.`);
  }
  const { url, expiresAt } = await operator.ask<{ url?: string; expiresAt?: string }>(
    "POST",
    `accounts/${id}/reset`,
  );
  console.log(
    url
      ? `This link sets a new password for ${who}, until ${expiresAt}:\n${url}`
      : `A link is on its way to ${who}.`,
  );
});

async function printUsage(operator: Operator, who: string | undefined): Promise<void> {
  const query = new URLSearchParams({ days: `${DAYS_SHOWN}` });
  if (who) query.set("account", (await findAccount(operator, who)).id);
  const { days, heaviest } = await operator.ask<Usage>("GET", `usage?${query}`);
  console.log(`In ${DAYS_SHOWN} days: ${describeUsage(days)}.`);
  if (days.length === 0) return;
  console.log("\nBy UTC day");
  for (const row of days) console.log(`  ${row.day}: ${describeUsage([row])}`);
  if (who) return;
  console.log("\nHeaviest accounts");
  for (const row of heaviest) console.log(`  ${row.label || row.account}: ${describeUsage([row])}`);
}

async function printHealth({ ask }: Operator): Promise<void> {
  const { services } = await ask<{ services: Record<"name" | "status" | "detail", string>[] }>(
    "GET",
    "health",
  );
  for (const { name, status, detail } of services)
    console.log(`${status.padEnd(9)}${name.padEnd(14)}${detail}`.trimEnd());
  const failing = services.filter(({ status }) => status === "failing").map(({ name }) => name);
  if (failing.length > 0) throw new Error(`Failing: ${failing.join(", ")}.`);
}

async function findAccount({ ask }: Operator, who: string): Promise<Account> {
  const query = new URLSearchParams({ q: who, limit: "200" });
  const { accounts } = await ask<{ accounts: Account[] }>("GET", `accounts?${query}`);
  const found = accounts.find(({ id, label }) => id === who || label.toLowerCase() === who.toLowerCase());
  if (!found) throw new Error(`No account is ${who}.`);
  return found;
}
