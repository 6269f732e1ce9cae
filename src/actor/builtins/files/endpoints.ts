import { buffer } from "node:stream/consumers";
import { z } from "zod";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import { endpoint, RawResponse, Timestamp, timestamp, Upload } from "../../http/endpoint.ts";
import { limitUploadBody } from "../../http/upload.ts";
import type { UploadPolicy } from "../../interfaces/http.ts";
import { readChunks } from "../../workspace/chunks.ts";
import { isImage, MAX_FILE_BYTES, parseFileContent } from "../../workspace/content.ts";
import { isInstructionFile, parseWritablePath } from "../../workspace/paths.ts";
import type { StoredFile } from "../../workspace/store.ts";
import {
  deleteFile,
  listFiles,
  lookUpFile,
  readWorkspaceUsage,
  requireFile,
  saveFile,
  WORKSPACE_QUOTA,
} from "../../workspace/workspace.ts";

const BYTES: UploadPolicy = {
  type: "application/octet-stream",
  schema: z.string().describe("The file's bytes. Its type follows from its name"),
  maxBytes: MAX_FILE_BYTES,
  costly: true,
  advice: "Split the file, or make it smaller.",
};

const ByPath = z.object({ path: z.string() });
const Conditions = z.object({
  "if-match": z.string().optional().describe("The ETag of a download. If the file has changed since, 412"),
  "if-none-match": z.literal("*").optional().describe("If the file exists, 412"),
});
const Amount = z.object({ bytes: z.number(), files: z.number() });
const ShownFile = ByPath.extend({
  type: z.string(),
  size: z.number(),
  untrusted: z.boolean().describe("Reading it taints a turn"),
  unreadable: z.string().optional().describe("Why the agent cannot read it"),
  at: Timestamp,
});

export const fileEndpoints = [
  endpoint({
    method: "get",
    path: "/api/files",
    summary: "List the files of the workspace, or those below a folder",
    scope: "files:read",
    query: z.object({ folder: z.string().default("") }),
    response: z.object({ files: z.array(ShownFile), used: Amount, quota: Amount }),
    run: ({ db }, { query }) => ({
      files: listFiles(db, query.folder).map(show),
      used: readWorkspaceUsage(db),
      quota: WORKSPACE_QUOTA,
    }),
  }),
  endpoint({
    method: "put",
    path: "/api/files",
    summary: "Upload a file",
    scope: "files",
    query: ByPath,
    headers: Conditions,
    body: Upload,
    upload: BYTES,
    response: ShownFile.extend({
      previous: z.string().optional().describe("Where the file that it replaced is kept"),
    }),
    async run(actor, { query, headers, body }) {
      const bytes = await buffer(limitUploadBody(body, BYTES));
      const path = parseWritablePath(query.path);
      const content = await parseFileContent(path, bytes);
      checkConditions(headers, path, lookUpFile(actor.db, path));
      const { file, previous } = saveFile(actor, path, content, {
        uploaded: true,
        untrusted: !isInstructionFile(actor, path),
      });
      return { ...show(file), previous };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/files/content",
    summary: "Download a file",
    scope: "files:read",
    query: ByPath,
    response: RawResponse,
    run: ({ db }, { query }) => download(db, requireFile(db, query.path)),
  }),
  endpoint({
    method: "delete",
    path: "/api/files",
    summary: "Delete a file and its earlier versions",
    scope: "files",
    query: ByPath,
    response: ByPath,
    run(actor, { query }) {
      const file = requireFile(actor.db, query.path);
      deleteFile(actor, file);
      return { path: file.path };
    },
  }),
];

/** A proxy that compresses a download marks its ETag as weak, so that mark is ignored. */
function checkConditions(given: z.infer<typeof Conditions>, path: string, file?: StoredFile): void {
  if (given["if-none-match"] && file) throw new UserError("stale", `"${path}" exists already.`);
  const tags = given["if-match"]?.split(",").map((tag) => tag.trim().replace(/^W\//, ""));
  if (tags && !(file && (tags.includes("*") || tags.includes(`"${file.key}"`))))
    throw new UserError("stale", `"${path}" has been ${file ? "changed" : "deleted"} since you read it.`);
}

function show({ path, type, size, untrusted, fault, at }: StoredFile): z.infer<typeof ShownFile> {
  const unreadable = (!isImage(type) && fault) || undefined;
  return { path, type, size, untrusted, unreadable, at: timestamp(at) };
}

/** Only an image keeps its type, so that nothing runs as a page even when a client makes a blob URL of it. */
function download(db: Database, { key, path, type, size }: StoredFile): Response {
  const name = encodeURIComponent(path.split("/").at(-1) ?? "").replace(
    /['()*]/g,
    (character) => `%${character.charCodeAt(0).toString(16)}`,
  );
  // Of a fixed length, so that a file that is deleted meanwhile ends in an error and not as a shorter file.
  const chunks = readChunks(db, key, "bytes");
  const body = new ReadableStream({
    pull(controller) {
      const { value } = chunks.next();
      if (value) controller.enqueue(value);
      else controller.close();
    },
  }).pipeThrough(new FixedLengthStream(size));
  return new Response(body, {
    headers: {
      "Content-Type": isImage(type) ? type : "application/octet-stream",
      "Content-Disposition": `attachment; filename*=UTF-8''${name}`,
      ETag: `"${key}"`,
      "Content-Security-Policy": "sandbox; default-src 'none'",
      "X-Content-Type-Options": "nosniff",
      "Cache-Control": "no-store",
    },
  });
}
