import { clipToTokens } from "../tokens.ts";
import type { MemoryData, MemoryVersion } from "./memory-types.ts";

export const MEMORY_FORMS = ["short", "medium", "full"] as const;
export type MemoryForm = (typeof MEMORY_FORMS)[number];

const SHORT_TOKENS = 50;
export const MEDIUM_TOKENS = 200;

/** A memory in words: its gist when short, and with its details when medium or full. */
export function renderMemory(
  version: Pick<MemoryVersion, "data" | "validFrom" | "validUntil">,
  form: MemoryForm,
): string {
  const [gist, ...ofType] = describeData(version.data);
  if (form === "short") return clipToTokens(gist, SHORT_TOKENS);
  const validity = [labelled("from", version.validFrom), labelled("until", version.validUntil)];
  const details = [...ofType, ...validity].filter(Boolean);
  const full = details.length > 0 ? `${gist} (${details.join("; ")})` : gist;
  return form === "medium" ? clipToTokens(full, MEDIUM_TOKENS) : full;
}

function describeData(data: MemoryData): [gist: string, ...details: string[]] {
  switch (data.type) {
    case "identity":
      return [`The user is ${data.name}`, data.roles.join(", ")];
    case "fact":
      return [
        data.statement,
        [data.subject, data.predicate, data.object].filter(Boolean).join(" "),
        labelled("as of", data.asOf),
      ];
    case "preference":
      return [
        `${data.polarity === "avoid" ? "Avoids" : "Prefers"}, for ${data.topic}: ${data.value}`,
        data.strength >= 0.8 ? "strongly" : "",
      ];
    case "belief":
      return [
        `${{ believe: "Believes", doubt: "Doubts", suspect: "Suspects" }[data.stance]}: ${data.statement}`,
      ];
    case "event":
      return [data.summary, labelled("outcome:", data.outcome), labelled("on", data.when)];
    case "goal":
      return [
        `Goal, ${data.status}: ${data.statement}`,
        labelled("by", data.horizon),
        labelled("done when", data.criteria.join(", ")),
      ];
    case "constraint":
      return [`Rule, ${data.strength}${data.polarity === "dont" ? ", do not" : ""}: ${data.statement}`];
    case "capability":
      return [`${data.subject} can: ${data.ability}`, data.verified ? "verified" : "not verified"];
    case "pattern":
      return [
        data.statement,
        labelled("steps:", data.steps.join(", then ")),
        data.successes ? `worked ${data.successes} times` : "",
      ];
  }
}

function labelled(label: string, value: string | undefined): string {
  return value ? `${label} ${value}` : "";
}
