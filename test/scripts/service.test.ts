import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { freePort } from "../../scripts/ports.ts";
import { sendSignal } from "../../scripts/system/process-tree.ts";
import { stillRunning } from "./checkout.ts";

test.each(["SIGTERM", "SIGKILL"])(
  "a service ends when the process that started it gets %s",
  async (signal) => {
    const port = await freePort();
    const service = {
      name: "The server",
      program: process.execPath,
      args: ["-e", `http.createServer((_, response) => response.end()).listen(${port}, "127.0.0.1")`],
      healthUrl: `http://127.0.0.1:${port}`,
    };
    const script = `
    import { startService } from "./scripts/system/service.ts";
    console.log(String((await startService(${JSON.stringify(service)})).process.pid));`;
    const parent = spawn(process.execPath, ["--input-type=module", "-e", script], { detached: true });
    onTestFinished(() => void sendSignal(-parent.pid, "SIGKILL"));
    const pid = Number(await once(parent.stdout, "data"));
    expect(stillRunning([pid])).toHaveLength(1);

    parent.kill(signal);
    await expect.poll(() => stillRunning([pid])).toEqual([]);
  },
);
