import type { ReactNode } from "react";
import { ask, change } from "../api/reads.ts";
import type { Call } from "../api/request.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { openDialog, toast } from "../ui/overlays.tsx";

interface Plan {
  version: number;
  changes: { path: string; before?: unknown; after?: unknown }[];
}

/** Shows what a write would change, and then makes exactly those changes. `basis` is the version that was edited. */
export async function review(
  path: string,
  call: Call,
  { basis, onApplied }: { basis?: number; onApplied?(): void } = {},
): Promise<void> {
  const { version, changes } = await ask<Plan>(`${path}?dry_run=true`, call);
  if (changes.length === 0) return toast("That would change nothing.");
  async function apply(): Promise<void> {
    await change(path, { ...call, headers: { "If-Match": `"${version}"` } });
    onApplied?.();
    toast("Applied.");
  }
  openDialog((onClose) => (
    <FormDialog
      title={`Apply ${counted(changes.length, "change")}?`}
      submit="Apply"
      onSubmit={apply}
      onClose={onClose}
      wide
    >
      {basis !== undefined && basis !== version && (
        <p className="fault">
          The configuration has changed since you began. See that nothing below undoes that.
        </p>
      )}
      <ul className="changes" aria-label="Changes">
        {changes.map(({ path, before, after }) => (
          <li key={path}>
            <code>{path}</code>
            {before !== undefined && <del>{renderSide("From", before)}</del>}
            {after !== undefined && <ins>{renderSide("To", after)}</ins>}
          </li>
        ))}
      </ul>
    </FormDialog>
  ));
}

function renderSide(side: string, value: unknown): ReactNode {
  return (
    <>
      <span className="unseen">{side} </span>
      {typeof value === "string" ? value : JSON.stringify(value, null, 2)}
    </>
  );
}
