import { CommanderError, type CommandUnknownOpts } from "@commander-js/extra-typings";
import { EXIT, Failure } from "./failure.ts";
import { isJson, printFailure } from "./output.ts";
import { program } from "./program.ts";

export async function run(commands: readonly CommandUnknownOpts[]): Promise<void> {
  // The reader of the output, such as `head`, has closed the pipe.
  process.stdout.on("error", ({ code }: NodeJS.ErrnoException) =>
    process.exit(code === "EPIPE" ? undefined : EXIT.failed),
  );
  program
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => isJson() || write(text) });
  for (const command of commands) program.addCommand(inheriting(command, program));
  try {
    await program.parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) process.exitCode = printFailure(error).exitCode;
    else if (error.exitCode !== 0) {
      process.exitCode = EXIT.usage;
      if (isJson()) printFailure(new Failure("usage", error.message.replace(/^error: /, "")));
    }
  }
}

function inheriting(command: CommandUnknownOpts, parent: CommandUnknownOpts): CommandUnknownOpts {
  command.copyInheritedSettings(parent);
  for (const child of command.commands) inheriting(child, command);
  return command;
}
