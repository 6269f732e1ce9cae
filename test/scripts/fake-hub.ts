import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export interface Hub {
  url: string;
  /** While set, a download stalls after this many bytes, until `closeComputerSocket`. */
  stallAfter?: number;
  hangUp(): void;
  /** Where each download began. */
  offsets: number[];
}

/** Serves files by their path in any repository, with ranges, as Hugging Face does. */
export async function serveHub(files: Record<string, string>): Promise<Hub> {
  const server = createServer((request, response) => {
    const content = files[request.url?.split("/resolve/main/")[1] ?? ""];
    if (content === undefined) return void response.writeHead(404).end();
    const offset = Number(/\d+/.exec(request.headers.range ?? "0"));
    const body = content.slice(offset);
    response.writeHead(offset > 0 ? 206 : 200, { "content-length": body.length, etag: `"${content}"` });
    if (request.method === "HEAD") return void response.end();
    hub.offsets.push(offset);
    if (hub.stallAfter) response.write(body.slice(0, hub.stallAfter));
    else response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const hub: Hub = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    hangUp: () => server.closeAllConnections(),
    offsets: [],
  };
  onTestFinished(() => server.close().closeAllConnections());
  return hub;
}
