import ipaddr from "ipaddr.js";

/** Endings that are reserved for private networks, or that routers and clusters answer to by default. */
const LOCAL_ENDINGS = new Set(
  "localhost local localdomain internal intranet private corp home lan svc test arpa alt onion".split(" "),
);

/**
 * Why a URL may not be fetched, or undefined if it may. `URL` has already turned every spelling of an
 * address (decimal, octal, hexadecimal, escaped, full-width) into one. No reason quotes more than the origin,
 * since the rest can hold a secret.
 */
export function reasonToBlockUrl(url: URL, allowedOrigins: readonly string[]): string | undefined {
  if (url.protocol !== "http:" && url.protocol !== "https:")
    return "Only http and https URLs can be fetched.";
  if (url.username || url.password) return "A URL may not hold a user name or a password.";
  if (allowedOrigins.includes(url.origin)) return undefined;
  const problem = describeUnsafeUrl(url);
  return problem && `${url.origin} ${problem}, and the operator has not listed it in FETCH_ALLOWED_ORIGINS.`;
}

function describeUnsafeUrl({ hostname, protocol, port }: URL): string | undefined {
  const host = hostname.replace(/^\[|\]$|\.+$/g, "");
  if (ipaddr.isValid(host)) return isPublic(ipaddr.parse(host)) ? undefined : "is not a public address";
  const labels = host.split(".");
  if (labels.length < 2 || LOCAL_ENDINGS.has(labels.at(-1) ?? "")) return "is a local name";
  // A public name can resolve to a private server. Over https, the certificate check then fails.
  return protocol === "http:" && port ? "is plain http on a port other than 80" : undefined;
}

function isPublic(address: ipaddr.IPv4 | ipaddr.IPv6): boolean {
  // The library also calls unassigned IPv6 space unicast, and ::127.0.0.1 lies there.
  const assigned = address.kind() === "ipv4" || address.match(ipaddr.parseCIDR("2000::/3"));
  return assigned && address.range() === "unicast";
}
