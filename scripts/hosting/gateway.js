// Runs in workerd, around the Worker, and does the two things for it that Cloudflare's network would.

/** Gives each request its client's address and the public origin. */
export default {
  fetch(incoming, { DORMOUSE, OPTIONS: { publicOrigin, proxies } }) {
    const { origin, pathname, search } = new URL(incoming.url);
    const request = new Request((publicOrigin ?? origin) + pathname + search, incoming);
    // Each proxy appends the address that it got the request from. Earlier entries come from the client, unverified.
    const forwarded = incoming.headers.get("X-Forwarded-For")?.split(",") ?? [];
    const peer = incoming.cf?.clientIp?.replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, "$1$3") ?? "";
    request.headers.set("CF-Connecting-IP", ([...forwarded, peer].at(-1 - proxies) ?? peer).trim());
    return DORMOUSE.fetch(request, { redirect: "manual" });
  },
};

/** Handles the Worker's `fetch`. The Worker follows redirects itself, so each one is checked here too. */
export const outbound = {
  fetch(request, { ANY_NETWORK, PUBLIC_NETWORK, OPTIONS: { ownOrigins } }) {
    const network = ownOrigins.includes(new URL(request.url).origin) ? ANY_NETWORK : PUBLIC_NETWORK;
    return network.fetch(request, { redirect: "manual" });
  },
};
