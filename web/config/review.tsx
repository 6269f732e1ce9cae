import type { ReactNode } from "react";
import { change } from "../api/reads.ts";
import type { ConfigPlan, Input } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { openDialog, toast } from "../ui/overlays.tsx";

type Write = "PUT /api/config" | "POST /api/config/versions/{version}/restore";

/** Shows what a write would change, and then makes exactly those changes. `basis` is the version that was edited. */
export async function review(
  route: Write,
  call: Input<Write>,
  { basis, onApplied }: { basis?: number; onApplied?(): void } = {},
): Promise<void> {
  const { version, changes } = (await api(route, { ...call, query: { dry_run: "true" } })) as ConfigPlan;
  if (changes.length === 0) return toast("That would change nothing.");
  async function apply(): Promise<void> {
    await change(route, { ...call, headers: { "if-match": `"${version}"` } });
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
