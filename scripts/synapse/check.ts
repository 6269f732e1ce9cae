import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { z } from "zod";
import { explain } from "../system/command.ts";
import { parseUrl } from "./appservice.ts";

/** Dormouse makes up to eight calls to the homeserver, and stops at the first that hangs. */
const TIMEOUT_MS = 60_000;

const Fault = z.object({ kind: z.string(), message: z.string() });
type Fault = z.infer<typeof Fault>;

const Registration = z.object({
  id: z.string(),
  url: z.string(),
  as_token: z.string(),
  hs_token: z.string(),
  rate_limited: z.boolean().default(true),
  namespaces: z.object({ users: z.array(z.object({ exclusive: z.boolean(), regex: z.string() })) }),
});
type Registration = z.infer<typeof Registration>;

const Verdict = z.union([
  z.object({ faults: z.array(Fault) }),
  z.object({ errcode: z.enum(["M_FORBIDDEN", "M_UNAUTHORIZED", "M_UNKNOWN"]), error: z.string() }),
]);

/** Checks a registration file's own fields, then asks Dormouse to test the connection. */
export async function checkRegistration(path: string, url: string | undefined): Promise<Fault[]> {
  const parsed = Registration.safeParse(parse(readFileSync(path, "utf8")));
  if (!parsed.success) throw new Error(`${path} is not a registration.\n${z.prettifyError(parsed.error)}`);
  const registration = parsed.data;
  const address = url ? parseUrl("--url", url) : parseUrl("The registration's url", registration.url);
  return [...faultsInFile(registration), ...(await askDormouse(address, registration))];
}

function* faultsInFile({ namespaces, rate_limited }: Registration): Iterable<Fault> {
  for (const { regex } of namespaces.users.filter(({ exclusive }) => !exclusive)) {
    yield {
      kind: "namespace",
      message: `${regex} needs exclusive: true, or anyone can register an agent's name.`,
    };
  }
  if (rate_limited)
    yield {
      kind: "setting",
      message: "The registration needs rate_limited: false, or streamed replies stall.",
    };
}

async function askDormouse(url: string, { id, as_token, hs_token }: Registration): Promise<Fault[]> {
  const response = await fetch(`${url}/_matrix/app/v1/check`, {
    method: "POST",
    headers: { Authorization: `Bearer ${hs_token}` },
    body: JSON.stringify({ id, as_token }),
    // The body holds a token, and would follow a redirect to anywhere.
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(explain);
  if (typeof response === "string") {
    const message = `Dormouse does not answer at ${url}. If only the homeserver can reach it there, pass --url.\n  ${response}`;
    return [{ kind: "reachability", message }];
  }

  const verdict = Verdict.safeParse(await response.json().catch(() => undefined)).data;
  if (verdict && "faults" in verdict) return verdict.faults;
  if (verdict?.errcode === "M_FORBIDDEN")
    return [{ kind: "token", message: "MATRIX_HS_TOKEN is not the registration's hs_token." }];
  if (verdict?.errcode === "M_UNAUTHORIZED")
    return [{ kind: "token", message: `A proxy at ${url} drops the Authorization header.` }];
  if (verdict) return [{ kind: "setting", message: verdict.error }];
  if (response.status >= 500)
    return [
      { kind: "reachability", message: `What is in front of Dormouse at ${url} answers ${response.status}.` },
    ];
  const message = `${url} answers ${response.status}, and not as Dormouse does. Give Dormouse's own address, without /_matrix.`;
  return [{ kind: "URL", message }];
}
