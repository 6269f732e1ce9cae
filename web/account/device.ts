/** The first match wins, since a browser's user agent also names the browsers that it is based on. */
const BROWSERS = {
  Edg: "Edge",
  OPR: "Opera",
  Firefox: "Firefox",
  FxiOS: "Firefox",
  Chrome: "Chrome",
  CriOS: "Chrome",
  Safari: "Safari",
};
const SYSTEMS = {
  iPhone: "iPhone",
  iPad: "iPad",
  Android: "Android",
  CrOS: "ChromeOS",
  Windows: "Windows",
  Macintosh: "macOS",
  Linux: "Linux",
};

/** Such as "Firefox on Linux". */
export function describeDevice(userAgent: string): string {
  const parts = [BROWSERS, SYSTEMS].flatMap(
    (names) => Object.entries(names).find(([sign]) => userAgent.includes(sign))?.[1] ?? [],
  );
  return parts.join(" on ") || userAgent.slice(0, 40) || "Unknown device";
}
