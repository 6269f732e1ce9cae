/** For a test or hook that installs a tool or a model on its first run. A file's top level has no time-out. */
export const INSTALL_TIMEOUT_MS = 30 * 60_000;
