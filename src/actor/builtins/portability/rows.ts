// A table's rows as lines of JSON, and back.
import { Buffer } from "node:buffer";
import { type Column, getTableColumns, getTableName, sql } from "drizzle-orm";
import { noteRawWrite } from "../../../platform/db/cache.ts";
import type { Database } from "../../../platform/db/database.ts";
import { UserError } from "../../../platform/errors.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { TablePolicy } from "../../interfaces/table-policy.ts";
import type { ArchiveLine } from "./archive/open.ts";
import { SHAPES } from "./shapes.ts";

export type Row = Record<string, unknown>;

/** Takes the account's secrets out of a text. */
export type Redactor = (text: string) => string;

const TIME = /^(at|due|next)$|At$/;
const PROSE = /^(text|body|title|note|output)$/;
/** The last time that a Date can hold. */
const MAX_NUMBER = 8.64e15;
const MAX_ROW_BYTES = 2_000_000;

/** In the order of the table's key. */
export function* exportedRows(db: Database, rule: TablePolicy, blank: Redactor): Generator<Row> {
  const { table, without = [], verbatim } = rule;
  const columns = Object.entries(getTableColumns(table))
    .filter(([field]) => !without.includes(field))
    .map(([field, column]) => ({
      field,
      column,
      encode: createEncoder(field, column, verbatim ? String : blank),
    }));
  for (const stored of db.$client.sql.exec(`SELECT * FROM "${getTableName(table)}"`)) {
    const row: Row = {};
    for (const { field, column, encode } of columns) {
      const value = stored[column.name];
      row[field] = value === null ? null : encode(column.mapFromDriverValue(value));
    }
    yield row;
  }
}

function createEncoder(field: string, { dataType }: Column, blank: Redactor): (value: unknown) => unknown {
  if (dataType === "buffer") return (value) => (value as Buffer).toString("base64");
  if (dataType === "number" && TIME.test(field))
    return (value) => new Date(value as number).toJSON() ?? value;
  if (dataType === "string" && PROSE.test(field)) return (value) => blank(value as string);
  if (dataType === "json")
    return (value) =>
      JSON.parse(JSON.stringify(value), (_, each) => (typeof each === "string" ? blank(each) : each));
  return (value) => value;
}

/** `given` stands in for columns that the export leaves out. */
export function importRow(
  actor: Actor,
  rule: TablePolicy,
  { where, fields }: ArchiveLine,
  given?: Row,
): void {
  const { table, adapt = (row) => row, overwrites } = rule;
  const columns = Object.entries(getTableColumns(table));
  try {
    const decoded = columns.map(([field, column]) => [field, decode(field, column, fields[field])]);
    const row = adapt({ ...Object.fromEntries(decoded), ...given }, actor);
    const present = columns.filter(([field]) => row[field] !== undefined && row[field] !== null);
    const values = present.map(([field, column]) => column.mapToDriverValue(row[field]));
    if (values.reduce<number>((sum, value) => sum + estimateBytes(value), 0) > MAX_ROW_BYTES)
      throw new Error("it is over 2 MB");
    actor.db.$client.sql.exec(
      `INSERT ${overwrites ? "OR REPLACE " : ""}INTO "${getTableName(table)}"
        (${present.map(([, { name }]) => `"${name}"`)}) VALUES (${present.map(() => "?")})`,
      ...values,
    );
    noteRawWrite(actor.db, getTableName(table));
  } catch (error) {
    throw new UserError("invalid", `${where} cannot be imported: ${(error as Error).message}`);
  }
}

/** Called once every table is filled. */
export function checkReferences(db: Database, { table, references = [] }: TablePolicy): void {
  for (const { from, to, where = sql`1` } of references) {
    const [dangling] = db.all<{ key: unknown }>(
      sql`SELECT ${from} AS key FROM ${table}
        WHERE (${where}) AND ${from} IS NOT NULL AND ${from} NOT IN (SELECT ${to} FROM ${to.table}) LIMIT 1`,
    );
    if (dangling) {
      throw new UserError(
        "invalid",
        `A row of "${getTableName(table)}" refers to row ${dangling.key} of "${getTableName(to.table)}", which the export lacks.`,
      );
    }
  }
}

function decode(field: string, { dataType, columnType, enumValues }: Column, value: unknown): unknown {
  if (value === undefined || value === null) return null;
  if (dataType === "json") {
    if (SHAPES[field]?.safeParse(value).error) throw new Error(`"${field}" is not as Dormouse writes it.`);
    return value;
  }
  if (typeof value === "string") {
    if (dataType === "buffer") return Buffer.from(value, "base64");
    if (dataType === "number" && TIME.test(field) && !Number.isNaN(Date.parse(value)))
      return Date.parse(value);
    if (enumValues && !enumValues.includes(value))
      throw new Error(`"${field}" must be ${enumValues.join(" or ")}.`);
  }
  if (typeof value !== dataType) throw new Error(`"${field}" must be a ${dataType}.`);
  if (typeof value === "number" && !(Math.abs(value) <= MAX_NUMBER))
    throw new Error(`"${field}" is out of range.`);
  if (columnType === "SQLiteInteger" && !Number.isInteger(value))
    throw new Error(`"${field}" must be a whole number.`);
  return value;
}

function estimateBytes(value: unknown): number {
  return typeof value === "string" || value instanceof Uint8Array ? Buffer.byteLength(value) : 8;
}
