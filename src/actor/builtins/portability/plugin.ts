import { z } from "zod";
import { requireStorage } from "../../billing/storage.ts";
import { endpoint, RawResponse, Upload } from "../../http/endpoint.ts";
import { withStaged } from "../../http/temp-storage.ts";
import { limitUploadBody } from "../../http/upload.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { UploadPolicy } from "../../interfaces/http.ts";
import type { Plugin } from "../../interfaces/plugin.ts";
import { downloadEraser } from "./downloads.ts";
import { requireEmpty } from "./emptiness.ts";

const ZIP: UploadPolicy = {
  type: "application/zip",
  schema: z.file(),
  maxBytes: 500 * 2 ** 20,
  staged: true,
  advice: "Delete some files in the account that it came from, and export again.",
};

const exportAll = endpoint({
  method: "get",
  path: "/api/export",
  summary: "Download all that the account holds as a zip, without its secrets and keys",
  response: RawResponse,
  run: async (actor, { credential }) => (await import("./export.ts")).exportAccount(actor, credential),
});

const importAll = endpoint({
  method: "post",
  path: "/api/import",
  summary: "Bring an export into this account, which must be empty. All of it arrives, or none",
  upload: ZIP,
  body: Upload,
  response: z.object({
    root: z.string().describe("Of the journal"),
    entries: z.int(),
    warnings: z
      .array(z.string())
      .describe("What the configuration names and this account lacks, such as secrets"),
  }),
  async run(actor, { body, origin }) {
    const upload = limitUploadBody(body, ZIP);
    try {
      requireEmpty(actor);
      return await withStaged(actor, withinPlan(actor, upload), async (file) =>
        (await import("./import.ts")).importAccount(actor, file, origin),
      );
    } finally {
      // Reads the rest. A client that is still sending would otherwise see a closed connection instead of the error.
      while (!(await upload.next()).done);
    }
  },
});

/** Takes a whole account out as a zip, and brings one in. */
export const portability: Plugin = {
  name: "portability",
  data: { erasers: [downloadEraser] },
  http: { endpoints: [exportAll, importAll] },
};

/** Leaves the upload open if it refuses, which a `for await` would not. */
async function* withinPlan(actor: Actor, upload: AsyncIterator<Uint8Array>): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for (let next = await upload.next(); !next.done; next = await upload.next()) {
    bytes += next.value.length;
    requireStorage(actor, bytes);
    yield next.value;
  }
}
