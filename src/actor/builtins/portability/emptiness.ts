import { getTableName } from "drizzle-orm";
import { UserError } from "../../../platform/errors.ts";
import type { Actor } from "../../interfaces/actor.ts";
import { listTables } from "../../interfaces/table-policy.ts";
import { listLinks } from "../../linking/links.ts";
import { isDefaultPersona } from "../../workspace/persona.ts";
import { readFileBytes } from "../../workspace/store.ts";
import { files } from "../../workspace/tables.ts";

const NAMED: Record<string, string> = {
  journal: "memories",
  messages: "messages",
  files: "files",
  schedules: "schedules",
  config: "a configuration",
};
const PATIENCE_MS = 5000;

/** A name, a time zone, secrets, API keys and links are no obstacle. */
export function requireEmpty(actor: Actor): void {
  const { db } = actor;
  const used = listTables(actor, "portable")
    .filter(({ table, overwrites }) =>
      table === files ? hasOwnFiles(actor) : !overwrites && db.select().from(table).limit(1).all().length > 0,
    )
    .map(({ table }) => getTableName(table));
  if (used.length > 0) {
    const named = Object.entries(NAMED).flatMap(([table, name]) => (used.includes(table) ? name : []));
    throw new UserError(
      "conflict",
      `An export can be imported only into an empty account, and this one has ${(named.length > 0 ? named : used).join(", ")}. Use a new account.`,
    );
  }
  if (listLinks(db).some(({ moved }) => !moved))
    throw new UserError(
      "conflict",
      "Another account is being linked to this one, so it will not stay empty.",
    );
}

/** A call that is still under way, such as a slow upload, would write among the imported rows. */
export async function afterOtherCalls<Result>(
  { calls }: Actor,
  work: () => Promise<Result>,
): Promise<Result> {
  for (const end = Date.now() + PATIENCE_MS; calls.open > 1; await scheduler.wait(20)) {
    if (Date.now() > end)
      throw new UserError("conflict", "Another request to this account is still under way. Import after it.");
  }
  return work();
}

function hasOwnFiles({ db }: Actor): boolean {
  const some = db.select().from(files).limit(3).all();
  return some.some((file) => !isDefaultPersona(file.path, readFileBytes(db, file)));
}
