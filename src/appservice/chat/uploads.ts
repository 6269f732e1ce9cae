import type { Actor } from "../../actor/interfaces/actor.ts";
import { RESULTS } from "../../actor/workspace/paths.ts";
import { dropFile, filesIn } from "../../actor/workspace/store.ts";
import { keepSentFile } from "../../actor/workspace/uploads.ts";
import { deleteFile } from "../../actor/workspace/workspace.ts";
import { hash } from "../../platform/hash.ts";
import { downloadFile, type Seat } from "../wire.ts";
import { scopeOf } from "./place.ts";
import type { Upload } from "./tables.ts";
import { type Line, lineAt } from "./thread-log.ts";

export function keepUpload(actor: Actor, seat: Seat, line: Line, upload: Upload): Promise<string> {
  return keepSentFile(actor, upload, {
    scope: scopeOf(line),
    folder: folderOf(line),
    download: (maxBytes) => downloadFile(actor, seat, upload.source, maxBytes),
    isWanted: () => Boolean(lineAt(actor.db, line.seq)?.upload),
  });
}

export function dropUpload(actor: Actor, line: Line): void {
  for (const file of filesIn(actor.db, folderOf(line))) deleteFile(actor, file);
  for (const file of filesIn(actor.db, `${RESULTS}/${folderOf(line)}`)) dropFile(actor.db, file);
}

function folderOf({ room, id }: Line): string {
  return `matrix/${hash("upload", room, id).slice(0, 12)}`;
}
