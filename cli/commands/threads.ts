import { Command } from "@commander-js/extra-typings";
import { folderName, RoomList, ThreadList } from "../../src/appservice/exports/format.ts";
import {
  type ExportReport,
  type ExportTarget,
  emptyReport,
  exportRoom,
  removeRoom,
  sweep,
} from "../../src/appservice/exports/pass.ts";
import { UserError } from "../../src/platform/errors.ts";
import type { Api } from "../api.ts";
import { connect } from "../connection.ts";
import { EXIT, Failure, toFailure } from "../failure.ts";
import { note, print, progress } from "../output.ts";
import { positiveNumber } from "../program.ts";
import { claimDirectory } from "../threads/directory.ts";
import { watch } from "../watch.ts";

interface Options {
  output: string;
  room?: string;
  invitedRooms: boolean;
}

export const threads = new Command("threads").description("Work with the threads of your Matrix rooms");

threads
  .command("export")
  .description("Write each thread to a YAML file, in a folder for its room")
  .option("-o, --output <directory>", "new, empty, or from an earlier export", "thread_exports")
  .option("--room <room>", "only this one: its key in the configuration, or its id")
  .option("--no-invited-rooms", "only the rooms in the configuration")
  .option("--watch", "keep the files up to date")
  .option("--interval <seconds>", "between passes", positiveNumber, 30)
  .action(async (options) => {
    const api = connect();
    let shown = "";
    const pass = async (): Promise<ExportReport> => {
      const report = await exportAll(api, options);
      const faults = [...report.warnings, ...report.failures];
      if (report.written + report.removed > 0 || JSON.stringify(faults) !== shown) show(report, faults);
      shown = JSON.stringify(faults);
      return report;
    };
    const { failures } = await pass();
    if (options.watch) await watch(options.interval, async () => void (await pass()));
    else if (failures.length > 0) process.exitCode = EXIT.failed;
  });

async function exportAll(api: Api, { output, room: only, invitedRooms }: Options): Promise<ExportReport> {
  const list = RoomList.parse(
    await api.json("GET /api/threads", { query: { invited_rooms: `${invitedRooms}` } }),
  );
  const rooms = list.rooms.filter(({ key, id }) => only === undefined || only === key || only === id);
  if (only !== undefined && rooms.length === 0 && !list.withdrawn.includes(only)) {
    const known = list.rooms.map(({ key }) => key).join(", ") || "none";
    throw new Failure("failed", `There is no room "${only}". Your rooms are: ${known}.`, "not_found");
  }

  const target = claimDirectory(output);
  const report = emptyReport();
  let reached = 0;
  for (const { key, id } of rooms) {
    try {
      await exportOne(api, target, id, report);
      reached += 1;
    } catch (error) {
      const { kind, code, message } = toFailure(error);
      if (kind === "unreachable" || code === "unauthorized") throw error;
      report.failures.push(`${key} was not exported. ${message}`);
    }
  }
  if (only === undefined) sweep(target, list, reached, report);
  else if (rooms.length === 0) removeRoom(target, folderName(only), report);
  if (rooms.length === 0) report.warnings.push("There is no room to export.");
  return report;
}

async function exportOne(api: Api, target: ExportTarget, room: string, report: ExportReport): Promise<void> {
  const list = ThreadList.parse(await api.json("GET /api/threads/{room}", { params: { room } }));
  const render = (thread: ThreadList["threads"][number]): Promise<string> => {
    progress(
      `${list.room.name ?? list.room.key}: thread ${list.threads.indexOf(thread) + 1} of ${list.threads.length}`,
    );
    const params = { room, thread: thread.id };
    return api.text("GET /api/threads/{room}/{thread}", { params }).catch((failure: Failure) => {
      throw failure.code === "too_large" || failure.code === "not_found"
        ? new UserError(failure.code, failure.message)
        : failure;
    });
  };
  await exportRoom(target, list, render, report).finally(() => progress(""));
}

function show(report: ExportReport, faults: readonly string[]): void {
  const { written, unchanged, removed, failures } = report;
  for (const fault of faults) note(fault);
  print(report, `${written} written, ${unchanged} unchanged, ${removed} removed, ${failures.length} failed.`);
}
