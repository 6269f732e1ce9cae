import { change } from "../api/reads.ts";
import { api } from "../api/session.ts";
import { Confirm } from "../ui/dialog.tsx";
import { counted, formatLabel } from "../ui/format.ts";
import { openDialog } from "../ui/overlays.tsx";

/** Shows what would be erased, and asks. */
export async function askToClear({ id, name }: { id: string; name: string }): Promise<void> {
  const params = { room: id };
  const { messages, items } = await api("DELETE /api/rooms/{room}/data", {
    params,
    query: { preview: "true" },
  });
  const clear = (): Promise<unknown> => change("DELETE /api/rooms/{room}/data", { params });
  openDialog((onClose) => (
    <Confirm title={`Clear ${name}?`} submit="Erase" onSubmit={clear} onClose={onClose}>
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
