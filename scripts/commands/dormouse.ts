// npm runs a script in the checkout, but the paths in its arguments are the caller's.
process.chdir(process.env.INIT_CWD ?? ".");
await import("../../cli/main.ts");

export {};
