const BYTE_UNITS = ["bytes", "KB", "MB", "GB"];

export function formatDay(time: string, timeZone?: string): string {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium", timeZone });
}

/** Uses this device's time zone, unless one is given. */
export function formatDateTime(time: string, timeZone?: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short", timeZone });
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString()} ${count === 1 ? one : many}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), BYTE_UNITS.length - 1);
  return `${(bytes / 1024 ** power).toLocaleString(undefined, { maximumFractionDigits: 1 })} ${BYTE_UNITS[power]}`;
}

/** A word of the API, such as `derived_from`, as a label. */
export function formatLabel(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");
}

export function clipped(text: string, most = 60): string {
  const characters = Array.from(text);
  return characters.length > most
    ? `${characters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`
    : text;
}

/** Details on one line, without those that are absent. */
export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
