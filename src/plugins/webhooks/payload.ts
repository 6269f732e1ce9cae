import { valueAt } from "../../actor/index.ts";
import { decodePlainText } from "../../platform/formats/document-text.ts";
import { checkJsonLimits, MAX_BULK_VALUES, UserError } from "../../platform/index.ts";
import type { HookDelivery } from "./signature.ts";

const ID_HEADERS = ["webhook-id", "X-GitHub-Delivery", "Idempotency-Key", "X-Delivery-Id"];

/** JSON, a form's fields, or text. `curl -d` calls all three a form, and GitHub's form holds JSON as `payload`. */
export function parsePayload({ headers, body }: HookDelivery): unknown {
  const type = headers.get("Content-Type")?.toLowerCase() ?? "text/plain";
  const text = decodeBody(body, type);
  const json = parseJson(text);
  if (json !== undefined) return json;
  if (/[/+]json/.test(type) && text.trim())
    throw new UserError("invalid", "The body is not the JSON that it says it is.");
  if (!type.includes("urlencoded") || !/^[^\s=]+=/.test(text)) return text;
  const form = new URLSearchParams(text);
  const fields = [...Map.groupBy(form, ([key]) => key)].map(([key, all]) => [
    key,
    all.map(([, value]) => value).join(", "),
  ]);
  return parseJson(form.get("payload") ?? "") ?? Object.fromEntries(fields);
}

/** Such as `push` or `issues.opened`. Empty if the sender names none. */
export function getEventName({ headers }: HookDelivery, payload: unknown): string {
  const field = (key: string): string | undefined => {
    const value = valueAt(payload, [key]);
    return typeof value === "string" ? value : undefined;
  };
  const name = headers.get("X-GitHub-Event") ?? field("type") ?? field("event");
  return [name, field("action")].filter(Boolean).join(".");
}

export function getDeliveryId({ headers }: HookDelivery, header: string | undefined): string | undefined {
  return (header ? [header] : ID_HEADERS).map((name) => headers.get(name)).find(Boolean) ?? undefined;
}

function decodeBody(body: Uint8Array, type: string): string {
  try {
    return decodePlainText(body, type);
  } catch {
    throw new UserError("unsupported_media_type", "The body must be JSON, a URL-encoded form or text.");
  }
}

/** An id of 64 bits would be rounded as a number, so it stays the digits that were sent. */
function parseJson(text: string): unknown {
  if (/^\s*[[{]/.test(text)) checkJsonLimits("The body", text, MAX_BULK_VALUES);
  try {
    return JSON.parse(text, (_key, value: unknown, context?: { source?: string }) =>
      Number.isInteger(value) && !Number.isSafeInteger(value) ? context?.source : value,
    );
  } catch {
    return undefined;
  }
}
