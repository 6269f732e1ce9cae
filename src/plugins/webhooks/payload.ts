import { valueAt } from "../../actor/config/diff.ts";
import { plainText } from "../../platform/formats/document-text.ts";
import { checkShape, MAX_BULK_VALUES } from "../../platform/json-limits.ts";
import { Refusal } from "../../platform/errors.ts";
import type { Delivery } from "./signature.ts";

const ID_HEADERS = ["webhook-id", "X-GitHub-Delivery", "Idempotency-Key", "X-Delivery-Id"];

/** JSON, a form's fields, or text. `curl -d` calls all three a form, and GitHub's form holds JSON as `payload`. */
export function payloadOf({ headers, body }: Delivery): unknown {
  const type = headers.get("Content-Type")?.toLowerCase() ?? "text/plain";
  const text = textOf(body, type);
  const json = parseJson(text);
  if (json !== undefined) return json;
  if (/[/+]json/.test(type) && text.trim())
    throw new Refusal("invalid", "The body is not the JSON that it says it is.");
  if (!type.includes("urlencoded") || !/^[^\s=]+=/.test(text)) return text;
  const form = new URLSearchParams(text);
  const fields = [...Map.groupBy(form, ([key]) => key)].map(([key, all]) => [
    key,
    all.map(([, value]) => value).join(", "),
  ]);
  return parseJson(form.get("payload") ?? "") ?? Object.fromEntries(fields);
}

/** Such as `push` or `issues.opened`. Empty if the sender names none. */
export function eventOf({ headers }: Delivery, payload: unknown): string {
  const field = (key: string): string | undefined => {
    const value = valueAt(payload, [key]);
    return typeof value === "string" ? value : undefined;
  };
  const name = headers.get("X-GitHub-Event") ?? field("type") ?? field("event");
  return [name, field("action")].filter(Boolean).join(".");
}

export function deliveryIdOf({ headers }: Delivery, header: string | undefined): string | undefined {
  return (header ? [header] : ID_HEADERS).map((name) => headers.get(name)).find(Boolean) ?? undefined;
}

function textOf(body: Uint8Array, type: string): string {
  try {
    return plainText(body, type);
  } catch {
    throw new Refusal("unsupported_media_type", "The body must be JSON, a URL-encoded form or text.");
  }
}

/** An id of 64 bits would be rounded as a number, so it stays the digits that were sent. */
function parseJson(text: string): unknown {
  if (/^\s*[[{]/.test(text)) checkShape("The body", text, MAX_BULK_VALUES);
  try {
    return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
      Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source : value,
    );
  } catch {
    return undefined;
  }
}
