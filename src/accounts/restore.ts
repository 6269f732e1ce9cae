import { eq, lt } from "drizzle-orm";
import { onceAfterRestore } from "../actor/index.ts";
import type { Registry } from "./registry.ts";
import { invitations, links, session } from "./tables.ts";

/** Any session, reset link or invitation in a backup may have been ended or used since it was made. */
export function endRestoredSignIns({ db, env }: Registry): void {
  onceAfterRestore(db, env, (at) => {
    db.delete(session)
      .where(lt(session.createdAt, new Date(at)))
      .run();
    db.delete(links).where(eq(links.purpose, "reset")).run();
    db.delete(invitations).run();
  });
}
