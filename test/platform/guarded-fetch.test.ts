import * as fc from "fast-check";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { guardedFetch, outboundSettings } from "../../src/platform/net/guarded-fetch.ts";

// The global fetch is replaced for the whole file, so nothing is sent or resolved even if the guard is broken.
let sent;
let answer;
vi.stubGlobal("fetch", async (...args) => {
  const request = new Request(...args);
  const { url, method, headers, redirect, signal } = request;
  sent.push({
    url,
    method,
    headers: Object.fromEntries(headers),
    body: await request.text(),
    redirect,
    signal,
  });
  return answer(request);
});
beforeEach(() => {
  sent = [];
  answer = () => new Response("ok");
});
afterEach(() => vi.useRealTimers());

const get = guardedFetch({});
const SITE = "https://site.example";
const redirectOnce = (status, location) => () =>
  sent.length === 1 ? new Response(null, { status, headers: { location } }) : new Response("ok");
const signedPost = { method: "POST", body: "diary", headers: { "x-key": "k", "content-type": "text/plain" } };

const SPECIAL = `
  127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. %31%32%37.0.0.1 １２７。０。０。１ 0 0.0.0.0
  10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 169.254.169.254 100.100.100.200 192.0.0.192 198.18.0.1
  224.0.0.1 240.0.0.1 255.255.255.255
  [::] [::1] [0:0:0:0:0:0:0:1] [::127.0.0.1] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [::ffff:0:a00:1] [64:ff9b::a00:1]
  [2002:7f00:1::] [2001::1] [2001:db8::1] [fe80::1] [fec0::1] [fd00:ec2::254] [ff02::1] [4000::1]
  localhost LOCALHOST. localhost.. ⓛocalhost app.localhost printer.local metadata metadata.google.internal
  router.home.arpa nas.lan db.default.svc`
  .trim()
  .split(/\s+/);

describe("addresses", () => {
  test.each(SPECIAL)("%s is refused, also at the end of a redirect", async (host) => {
    await expect(get(`https://${host}/`)).rejects.toThrow(/is not a public address|is a local name/);
    expect(sent).toEqual([]);
    answer = redirectOnce(302, encodeURI(`//${host}/`).replace(/%(5B|5D|25)/g, decodeURIComponent));
    await expect(get(SITE)).rejects.toThrow(/sent a redirect.*FETCH_ALLOWED_ORIGINS/);
    expect(sent).toHaveLength(1);
  });

  test("no spelling of a private IPv4 address passes", async () => {
    const byte = fc.nat(255);
    const network = fc.constantFrom([127, 9], [10, 200], [172, 20], [192, 168], [169, 254], [100, 64]);
    await fc.assert(
      fc.asyncProperty(network, byte, byte, async (first, third, fourth) => {
        const bytes = [...first, third, fourth];
        const number = bytes.reduce((sum, part) => sum * 256 + part);
        const dotted = bytes.join(".");
        const octal = bytes.map((part) => `0${part.toString(8)}`).join(".");
        for (const host of [number, `0x${number.toString(16)}`, octal, `[::ffff:${dotted}]`, `[::${dotted}]`])
          await expect(get(`http://${host}/`)).rejects.toThrow("is not a public address");
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  test.each([
    ["file:///etc/passwd", "Only http and https"],
    ["blob:https://site.example/1", "Only http and https"],
    ["https://me:word@site.example/", "user name or a password"],
    ["http://site.example:11434/", "plain http on a port other than 80"],
    ["site.example/page", "not a complete URL"],
  ])("%s is refused: %s", async (url, cause) => {
    await expect(get(url)).rejects.toThrow(cause);
    expect(sent).toEqual([]);
  });

  test.each([
    "http://site.example/",
    "https://local.example:8443/",
    "http://172.32.0.1:81/",
    "https://[2600::1]/",
  ])("%s is fetched, and the runtime is never left to follow a redirect", async (url) => {
    expect(await (await get(url)).text()).toBe("ok");
    expect(sent).toMatchObject([{ url, redirect: "manual" }]);
  });

  test("the operator's list admits those origins and no neighbour of theirs", async () => {
    const listed = guardedFetch({ FETCH_ALLOWED_ORIGINS: "http://127.0.0.1:8080/, HTTP://Wiki.lan:80" });
    await listed("http://127.0.0.1:8080/a");
    await listed("http://wiki.lan/b");
    for (const url of [
      "http://127.0.0.1:8081",
      "https://127.0.0.1:8080",
      "http://a.wiki.lan",
      "http://u@wiki.lan",
    ])
      await expect(listed(url)).rejects.toMatchObject({ code: "forbidden" });
    expect(sent).toHaveLength(2);
  });

  test.each(["*", "wiki.lan", "http://*.lan", "http://wiki.lan/docs", "ftp://wiki.lan", "http://u@wiki.lan"])(
    "%s in the operator's list is named as a mistake",
    (entry) => {
      expect(() => outboundSettings({ FETCH_ALLOWED_ORIGINS: entry })).toThrow(
        "The setting FETCH_ALLOWED_ORIGINS must list origins",
      );
    },
  );

  test("where a public-only network is bound, all but the listed origins go through it", async () => {
    const PUBLIC_NETWORK = { fetch: async () => new Response("public") };
    const bound = guardedFetch({ PUBLIC_NETWORK, FETCH_ALLOWED_ORIGINS: "http://wiki.lan" });
    answer = redirectOnce(302, SITE);
    expect(await (await bound("http://wiki.lan")).text()).toBe("public");
    expect(sent).toMatchObject([{ url: "http://wiki.lan/" }]);
  });
});

describe("redirects", () => {
  test("within an origin, a 307 keeps the method, the headers and the body", async () => {
    answer = redirectOnce(307, "/moved");
    expect((await get(new Request(SITE, signedPost))).url).toBe(`${SITE}/moved`);
    expect(sent[1]).toMatchObject(signedPost);
  });

  test.each([301, 302, 303])("a %i to another origin takes no header and no body along", async (status) => {
    answer = redirectOnce(status, "http://site.example/");
    await get(SITE, signedPost);
    expect(sent[1]).toMatchObject({ method: "GET", body: "" });
    expect(sent[1].headers).toEqual({ "user-agent": "Dormouse" });
  });

  test.each([307, 308])("a %i that would take a body to another origin is refused", async (status) => {
    answer = redirectOnce(status, "https://other.example/");
    await expect(get(SITE, signedPost)).rejects.toThrow("another origin");
    expect(sent).toHaveLength(1);
  });

  test("a loop ends", async () => {
    answer = () => Response.redirect(SITE, 302);
    await expect(get(SITE)).rejects.toThrow("redirected more than 5 times");
    expect(sent).toHaveLength(6);
  });

  test("a caller can take the redirect itself", async () => {
    answer = redirectOnce(302, "/moved");
    expect((await get(SITE, { redirect: "manual" })).headers.get("location")).toBe("/moved");
  });
});

describe("limits", () => {
  const dripping = (cancel?) => () =>
    new Response(new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(600)), cancel }));

  test("a body streams before it is complete, and cancelling it reaches the server", async () => {
    const cancel = vi.fn();
    answer = dripping(cancel);
    const reader = (await get(SITE)).body.getReader();
    expect((await reader.read()).value).toHaveLength(600);
    await reader.cancel();
    expect(cancel).toHaveBeenCalled();
  });

  test("a body past the limit is an error, never a shorter body", async () => {
    const cancel = vi.fn();
    answer = dripping(cancel);
    await expect((await guardedFetch({}, { maxBytes: 599 })(SITE)).text()).rejects.toThrow("over the limit");
    expect(cancel).toHaveBeenCalled();
  });

  test.each([
    ["never answers", () => new Promise(() => {})],
    ["never finishes", dripping()],
  ])("a server that %s is hung up on", async (_, server) => {
    answer = server;
    const reading = guardedFetch({}, { timeoutMs: 50 })(SITE).then((response) => response.text());
    await expect(reading).rejects.toThrow("No full answer within 0.05 seconds");
    expect(sent[0].signal.aborted).toBe(true);
  });

  test("the caller's signal stops a body that is being read", async () => {
    answer = dripping();
    const stop = new AbortController();
    const reading = (await get(SITE, { signal: stop.signal })).text();
    stop.abort(new Error("Stopped."));
    await expect(reading).rejects.toThrow("Stopped.");
  });

  test("no timer is left by an answer that is read, ignored, empty or failed", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    await (await get(SITE)).text();
    answer = dripping();
    await get(SITE);
    answer = () => new Response(null, { status: 204 });
    expect((await get(SITE)).status).toBe(204);
    answer = () => Promise.reject(new Error("Network connection lost."));
    await expect(get(SITE)).rejects.toThrow("lost");
    expect(vi.getTimerCount()).toBe(0);
  });
});
