// What an export is. This folder runs in the Worker and in the command line, so it needs no database.

import { createHash } from "node:crypto";
import { z } from "zod";
import { UserError } from "../../../../platform/errors.ts";
import { checkJsonLimits, MAX_BULK_VALUES } from "../../../../platform/json-limits.ts";

export const MB = 2 ** 20;
export const FORMAT = "dormouse-export";
/** Raise it with any change that an older Dormouse would import wrongly, such as a column that it must not drop. */
export const VERSION = 1;
export const MANIFEST = "manifest.json";

/** Long lists are cut into files of about this size, so that each can be held in memory. */
export const SHEET_BYTES = 2 * MB;
/** Room for a sheet that ends in the longest row, in which every character is escaped. */
export const MAX_ENTRY_BYTES = 16 * MB;
export const MAX_ENTRIES = 25_000;

/** Sheets that are not a table's. */
export const CONTENTS = "file_contents";
export const UNINDEXED_SHEET = "unindexed_messages";

export const ExportManifest = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  exportedAt: z.iso.datetime(),
  journal: z.object({
    root: z.string(),
    entries: z.int(),
    journal: z.string(),
    memories: z.string(),
    edges: z.string(),
  }),
  /** By sheet, its files in order. */
  sheets: z.record(z.string(), z.array(z.string())),
  /** The tables that have no sheet. */
  leftOut: z.array(z.string()),
  files: z.record(z.string(), z.object({ bytes: z.int().min(0), sha256: z.string() })),
});
export type ExportManifest = z.infer<typeof ExportManifest>;

export function sha256(content: Uint8Array | string): string {
  return createHash("sha256").update(content).digest("hex");
}

/** The manifest cannot list itself, so it ends in a checksum of the rest. */
export function manifestText(manifest: ExportManifest): string {
  return `${JSON.stringify({ ...manifest, checksum: sha256(JSON.stringify(manifest)) }, null, 2)}\n`;
}

export function parseManifest(text: string): ExportManifest {
  const { checksum, ...rest } = parseObject(text, MANIFEST);
  if (rest.format !== FORMAT) throw notAnExport();
  if (typeof rest.version === "number" && rest.version > VERSION) {
    throw new UserError(
      "invalid",
      `The export has version ${rest.version}, and this Dormouse reads up to ${VERSION}. It needs updating.`,
    );
  }
  const { data } = ExportManifest.safeParse(rest);
  if (!data || checksum !== sha256(JSON.stringify(rest))) throw altered(MANIFEST);
  return data;
}

export function parseObject(text: string, where: string): Record<string, unknown> {
  checkJsonLimits(where, text, MAX_BULK_VALUES);
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value === "object" && value !== null) return value as Record<string, unknown>;
  } catch {}
  throw new UserError("invalid", `${where} is not a JSON object.`);
}

export function altered(name: string): UserError {
  return new UserError("invalid", `${name} was changed after the export: it does not match its checksum.`);
}

export function notAnExport(hint = "Exports of ChatGPT and Claude go under Import history."): UserError {
  return new UserError("invalid", `The zip is not an export of Dormouse: it lacks its ${MANIFEST}. ${hint}`);
}

/** What a name still is after a zip has been unpacked and packed again on any system. */
export function foldName(name: string): string {
  return name.normalize("NFC").replaceAll("\\", "/").toLowerCase();
}
