import { statSync } from "node:fs";
import { Command } from "@commander-js/extra-typings";
import { Api } from "../api.ts";
import { chosenUrl, connect } from "../connection.ts";
import { EXIT, Failure, toFailure } from "../failure.ts";
import { print, progress, table } from "../output.ts";
import { LOGIN_FILE } from "../saved-login.ts";

interface Finding {
  status: "ok" | "warning" | "failed";
  message: string;
}

const TIMEOUT_MS = 15_000;
const WEEK_MS = 7 * 24 * 60 * 60_000;

/** Each check depends on the earlier ones, so the first that throws ends the run. */
const CHECKS = { server, "sign-in": signIn, account };

export const doctor = new Command("doctor")
  .description("Check the address, the server's settings, your key and your account")
  .action(async () => {
    const checks: (Finding & { check: string })[] = [];
    let failure: Failure | undefined;
    for (const [check, look] of Object.entries(CHECKS)) {
      progress(`Checking the ${check}`);
      try {
        for await (const finding of look()) checks.push({ check, ...finding });
      } catch (error) {
        failure = toFailure(error);
        checks.push({ check, status: "failed", message: failure.message });
        break;
      }
    }
    progress("");
    const ok = checks.every(({ status }) => status !== "failed");
    print({ ok, checks }, table(checks.map(({ status, check, message }) => [status, check, message])));
    if (!ok) process.exitCode = failure?.exitCode ?? EXIT.failed;
  });

async function* server(): AsyncIterable<Finding> {
  const api = new Api(chosenUrl());
  const { warnings } = await api.json("GET /healthz", timeLimit());
  if (!warnings) throw new Failure("unreachable", `What answers at ${api.url} is not Dormouse.`);
  yield { status: "ok", message: `Dormouse answers at ${api.url}.` };
  for (const message of warnings) yield { status: "failed", message };
}

async function* signIn(): AsyncIterable<Finding> {
  const { key } = await connect().json("GET /api/me", timeLimit());
  yield {
    status: "ok",
    message: key ? `The key "${key.name}" works, for ${key.scopes.join(", ")}.` : "The token works.",
  };
  if (key?.expiresAt && Date.parse(key.expiresAt) < Date.now() + WEEK_MS)
    yield { status: "warning", message: `The key expires at ${key.expiresAt}.` };
  const mode = statSync(LOGIN_FILE, { throwIfNoEntry: false })?.mode ?? 0;
  if (mode & 0o077 && process.platform !== "win32")
    yield { status: "warning", message: `Other users can read ${LOGIN_FILE}. Run chmod 600 on it.` };
}

async function* account(): AsyncIterable<Finding> {
  const { faults } = await connect()
    .json("GET /api/diagnosis", timeLimit())
    .catch((failure: Failure) => {
      if (failure.code !== "forbidden") throw failure;
      return { faults: [`It was not checked. ${failure.message}`] };
    });
  if (faults.length === 0) yield { status: "ok", message: "Nothing is wrong with it." };
  for (const message of faults) yield { status: "warning", message };
}

function timeLimit(): { signal: AbortSignal } {
  return { signal: AbortSignal.timeout(TIMEOUT_MS) };
}
