import { text } from "node:stream/consumers";
import { z } from "zod";
import {
  type Actor,
  endpoint,
  getTimeZone,
  limitUploadBody,
  type Plugin,
  Upload,
  type UploadPolicy,
  withStaged,
} from "../../actor/index.ts";
import { MAX_BULK_VALUES } from "../../platform/index.ts";
import { checkHistory, History, parseCall } from "./check.ts";
import { type ImportLimits, type ImportTally, MB } from "./exports/shape.ts";
import { storeHistory } from "./store.ts";

const TallyBody = z.object({
  conversations: z.int().describe("How many were read"),
  added: z.int().describe("Messages that were stored"),
  known: z.int().describe("Messages that were here already, or were forgotten"),
  empty: z.int().describe("Messages that were skipped for having no text"),
  excluded: z
    .int()
    .optional()
    .describe("Conversations that were left out, as ChatGPT was not to remember them"),
});

const CALL: UploadPolicy = {
  type: "application/json",
  schema: History,
  maxBytes: 10 * MB,
  maxValues: MAX_BULK_VALUES,
  costly: true,
  advice: "Send the conversations in several calls.",
};

const USE_THE_WEB_APP = "Use Import history in the web app, which takes larger exports.";

/** Cloudflare's smaller plans take no larger request. */
const FILE: UploadPolicy = {
  type: "application/octet-stream",
  schema: z.file(),
  maxBytes: 100 * MB,
  staged: true,
  advice: USE_THE_WEB_APP,
};

/** What fits in one call's 30 seconds of CPU and a share of the isolate's 128 MB. */
const FILE_LIMITS: ImportLimits = {
  jsonBytes: 50 * MB,
  conversationBytes: 12 * MB,
  conversations: 10_000,
  messages: 50_000,
  advice: USE_THE_WEB_APP,
};

const importConversations = endpoint({
  method: "post",
  path: "/api/conversations/import",
  summary: "Add conversations that were held elsewhere. Messages that are here already are left alone",
  upload: CALL,
  body: Upload,
  response: TallyBody,
  run: async (actor, { body }) => store(actor, parseCall(await text(limitUploadBody(body, CALL)))),
});

const importFile = endpoint({
  method: "post",
  path: "/api/conversations/import/file",
  summary: "Add the conversations in an export of ChatGPT or Claude: the zip, or its conversations.json",
  upload: FILE,
  body: Upload,
  response: TallyBody,
  run: (actor, { body }) =>
    withStaged(actor, limitUploadBody(body, FILE), async (file, blob) => {
      const { importExport } = await import("./exports/import-export.ts");
      return importExport([{ ...file, name: "The file" }], {
        limits: FILE_LIMITS,
        async hold(batch) {
          const place = blob.put(batch);
          await actor.db.$client.sync();
          return place;
        },
        async store(place) {
          const tally = store(actor, { conversations: blob.get(place) });
          // Lets the user's other requests in between two batches.
          await actor.db.$client.sync();
          return tally;
        },
      });
    }),
});

export const history: Plugin = {
  name: "history",
  http: { endpoints: [importConversations, importFile] },
};

function store(actor: Actor, body: unknown): ImportTally {
  return storeHistory(actor, checkHistory(body, getTimeZone(actor.db) ?? "UTC"));
}
