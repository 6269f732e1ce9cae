import { ask, remove, url } from "../api/reads.ts";
import { Confirm } from "../ui/dialog.tsx";
import { counted, formatLabel } from "../ui/format.ts";
import { openDialog } from "../ui/overlays.tsx";

interface Preview {
  messages: number;
  items: { kind: string; id: string; text: string }[];
}

/** Shows what would be erased, and asks. */
export async function askToClear({ id, name }: { id: string; name: string }): Promise<void> {
  const path = url`/api/rooms/${id}/data`;
  const { messages, items } = await ask<Preview>(`${path}?preview=true`, { method: "DELETE" });
  openDialog((onClose) => (
    <Confirm title={`Clear ${name}?`} submit="Erase" onSubmit={() => remove(path)} onClose={onClose}>
      <p>
        This erases your assistant’s copy of {counted(messages, "message")}
        {items.length > 0 ? ", and these:" : "."}
      </p>
      {items.length > 0 && (
        <ul aria-label="Also erased">
          {items.map(({ kind, id, text }) => (
            <li key={id} dir="auto">
              {formatLabel(kind)}: {text}
            </li>
          ))}
        </ul>
      )}
      <p>The room itself goes on showing what was said. Your own memories and files stay.</p>
    </Confirm>
  ));
}
