// The scripts that host a Dormouse, as commands for those who have no checkout. Each reads its own arguments.
import { Command } from "@commander-js/extra-typings";

const SCRIPTS = [
  {
    name: "start",
    about: "Run Dormouse on this computer",
    load: () => import("../scripts/commands/serve.ts"),
  },
  {
    name: "invite",
    about: "Print a link that signs one person up",
    load: () => import("../scripts/commands/invite.ts"),
  },
  {
    name: "operator",
    about: "Reset, suspend or promote an account",
    load: () => import("../scripts/commands/operator.ts"),
  },
  {
    name: "telegram",
    about: "Register the Telegram bot",
    load: () => import("../scripts/commands/telegram.ts"),
  },
  {
    name: "backup",
    about: "Save the databases and settings",
    load: () => import("../scripts/commands/backup.ts"),
  },
  { name: "restore", about: "Unpack a backup", load: () => import("../scripts/commands/restore.ts") },
];

/** These exist only so that `dormouse help` lists them. `runHosting` runs the scripts. */
export const hosting = SCRIPTS.map(({ name, about }) =>
  new Command(name)
    .description(`${about} (see ${name} --help)`)
    .helpGroup("Hosting:")
    .action((_options, command) => command.error(`Put "${name}" first, before any option.`)),
);

/** Returns false if the arguments name no hosting command. */
export async function runHosting(): Promise<boolean> {
  const script = SCRIPTS.find(({ name }) => name === process.argv[2]);
  if (!script) return false;
  process.argv.splice(2, 1);
  await script.load();
  return true;
}
