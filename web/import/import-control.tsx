import "./import-control.css";
import type { ReactNode } from "react";
import { Button, FileTrigger } from "react-aria-components";
import type { ImportTally } from "../../src/plugins/history/exports/shape.ts";
import { Icon } from "../ui/icon.tsx";
import { importFiles, useImporting } from "./importing.ts";

const STAGES = { checking: "Checking the file…", storing: "Importing. Keep this tab open." };

export function ImportControl(): ReactNode {
  const { progress, tally, fault } = useImporting();
  return (
    <div className="import">
      <FileTrigger
        acceptedFileTypes={[".zip", ".json"]}
        allowsMultiple
        onSelect={(files) => files?.length && importFiles([...files])}
      >
        <Button className="button outlined" isPending={progress !== undefined} aria-describedby="import-hint">
          <Icon name="import" /> Import history
        </Button>
      </FileTrigger>
      <p id="import-hint" aria-live="polite">
        {progress ? STAGES[progress.stage] : tally ? summary(tally) : "From a ChatGPT or Claude export."}
      </p>
      {progress && <progress aria-label="Import" max={100} value={progress.percent} />}
      {fault && (
        <p role="alert" className="fault">
          {fault}
        </p>
      )}
    </div>
  );
}

function summary({ conversations, added, known, empty, excluded }: ImportTally): string {
  const count = (number: number, noun: string): string =>
    `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
  return [
    `Imported ${count(added, "message")} from ${count(conversations, "conversation")}.`,
    known > 0 && `Already had ${count(known, "message")}.`,
    empty > 0 && `Skipped ${count(empty, "message")} with no text.`,
    excluded && `Left out ${count(excluded, "conversation")} that ChatGPT was not to remember.`,
  ]
    .filter(Boolean)
    .join(" ");
}
