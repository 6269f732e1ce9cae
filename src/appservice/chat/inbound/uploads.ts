import {
  type Actor,
  deleteFile,
  dropFile,
  filesIn,
  keepSentFile,
  RESULTS_FOLDER,
} from "../../../actor/index.ts";
import { toUploadFolder } from "../../../channels/kit/index.ts";
import { type AgentInRoom, downloadFile } from "../../wire.ts";
import { MATRIX_CHANNEL, toMatrixScope } from "../place.ts";
import type { MatrixUpload } from "../tables.ts";
import { findLineBySeq, type LogEntry } from "../threads/thread-log.ts";

export function storeUpload(
  actor: Actor,
  agentInRoom: AgentInRoom,
  line: LogEntry,
  upload: MatrixUpload,
): Promise<string> {
  return keepSentFile(actor, upload, {
    scope: toMatrixScope(line),
    folder: getUploadFolder(line),
    download: (maxBytes) => downloadFile(actor, agentInRoom, upload.source, maxBytes),
    isWanted: () => Boolean(findLineBySeq(actor.db, line.seq)?.upload),
  });
}

export function dropUpload(actor: Actor, line: LogEntry): void {
  for (const file of filesIn(actor.db, getUploadFolder(line))) deleteFile(actor, file);
  for (const file of filesIn(actor.db, `${RESULTS_FOLDER}/${getUploadFolder(line)}`))
    dropFile(actor.db, file);
}

function getUploadFolder({ room, id }: LogEntry): string {
  return toUploadFolder(MATRIX_CHANNEL, room, id);
}
