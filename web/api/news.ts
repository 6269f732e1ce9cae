import { backOff, isTransient } from "./request.ts";
import { freshToken, inSession, token } from "./session.ts";

/** Proxies close a silent connection. The runtime answers a ping without waking the Actor. */
const PING_MS = 45_000;
const MAX_WAIT_MS = 60_000;
const CROWDED_OUT = 4429;

/**
 * Listens for changes in the account, reconnecting as needed. Each new connection calls `onNews` with no topics,
 * since anything may have been missed. It returns when connecting again would not help.
 */
export async function listenForNews(signal: AbortSignal, onNews: (topics?: string[]) => void): Promise<void> {
  let failures = 0;

  function connect(bearer: string): Promise<WebSocket> {
    signal.throwIfAborted();
    const socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/api/news`, ["bearer", bearer]);
    return new Promise((resolve, reject) => {
      socket.onopen = () => resolve(socket);
      socket.onclose = reject;
    });
  }

  async function listen(socket: WebSocket): Promise<number | undefined> {
    const close = (): void => socket.close();
    // The browser logs an error if a socket is closed before it has opened.
    if (signal.aborted) return void close();
    signal.addEventListener("abort", close);
    failures = 0;
    const pings = window.setInterval(() => socket.send("ping"), PING_MS);
    onNews();
    return new Promise((resolve) => {
      socket.onmessage = ({ data }) => {
        if (data === "refused") resolve(undefined);
        else if (data !== "pong") onNews(JSON.parse(data).changed);
      };
      socket.onclose = ({ code }) => {
        clearInterval(pings);
        signal.removeEventListener("abort", close);
        resolve(code);
      };
    });
  }

  // A browser does not say why a socket failed, so a retry fetches a new token, which shows if the session ended.
  for (let get = token; !signal.aborted; get = freshToken) {
    const again = await inSession(() => get().then(connect))
      .then(listen)
      .then((code) => code !== CROWDED_OUT, isTransient);
    if (!again) return;
    await new Promise((resolve) => setTimeout(resolve, backOff(++failures, MAX_WAIT_MS)));
  }
}
