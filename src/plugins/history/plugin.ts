import { text } from "node:stream/consumers";
import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { endpoint, Upload } from "../../actor/http/endpoint.ts";
import { MAX_BULK_VALUES } from "../../platform/json-limits.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { timeZoneOf } from "../../actor/account/profile.ts";
import { withStaged } from "../../actor/http/temp-storage.ts";
import type { UploadTerms } from "../../actor/interfaces/http.ts";
import { uploaded } from "../../actor/http/upload.ts";
import { checkHistory, History, parseCall } from "./check.ts";
import { type Limits, MB, type Tally } from "./exports/shape.ts";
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

const CALL: UploadTerms = {
  type: "application/json",
  schema: History,
  maxBytes: 10 * MB,
  maxValues: MAX_BULK_VALUES,
  costly: true,
  advice: "Send the conversations in several calls.",
};

const USE_THE_WEB_APP = "Use Import history in the web app, which takes larger exports.";

/** Cloudflare's smaller plans take no larger request. */
const FILE: UploadTerms = {
  type: "application/octet-stream",
  schema: z.file(),
  maxBytes: 100 * MB,
  staged: true,
  advice: USE_THE_WEB_APP,
};

/** What fits in one call's 30 seconds of CPU and a share of the isolate's 128 MB. */
const FILE_LIMITS: Limits = {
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
  run: async (actor, { body }) => store(actor, parseCall(await text(uploaded(body, CALL)))),
});

const importFile = endpoint({
  method: "post",
  path: "/api/conversations/import/file",
  summary: "Add the conversations in an export of ChatGPT or Claude: the zip, or its conversations.json",
  upload: FILE,
  body: Upload,
  response: TallyBody,
  run: (actor, { body }) =>
    withStaged(actor, uploaded(body, FILE), async (file, shelf) => {
      const { importExport } = await import("./exports/import-export.ts");
      return importExport([{ ...file, name: "The file" }], {
        limits: FILE_LIMITS,
        async hold(batch) {
          const place = shelf.put(batch);
          await actor.db.$client.sync();
          return place;
        },
        async store(place) {
          const tally = store(actor, { conversations: shelf.get(place) });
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

function store(actor: Actor, body: unknown): Tally {
  return storeHistory(actor, checkHistory(body, timeZoneOf(actor.db) ?? "UTC"));
}
