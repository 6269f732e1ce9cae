// Forms for the entries of the configuration.
import type { ReactNode } from "react";
import { Dialog, FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { Menu, type MenuEntry } from "../ui/menu.tsx";
import { confirmThen, openDialog } from "../ui/overlays.tsx";
import { Act } from "../ui/parts.tsx";
import { computeEdits, type Spec } from "../ui/record.ts";
import { editSettings, RecordFields } from "../ui/record-fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Config, type Listing, patchConfig, useConfig } from "./config.ts";

export interface EntryKind {
  section: Listing;
  /** With its article, as in "an agent". */
  noun: string;
  specs(config: Config, name?: string): Spec[];
  /** The warning shown before an entry is removed. */
  loss: string;
}

export function AddEntry({ kind }: { kind: EntryKind }): ReactNode {
  return (
    <Act icon="plus" onPress={() => openDialog((onClose) => <NewEntry kind={kind} onClose={onClose} />)}>
      Add {kind.noun}
    </Act>
  );
}

/** Uses the latest configuration while it is open, so that the form can be submitted again after a conflict. */
function NewEntry({ kind, onClose }: { kind: EntryKind; onClose(): void }): ReactNode {
  const read = useConfig();
  const { section, noun } = kind;
  const config = read.data;
  if (!config)
    return (
      <Dialog title={`Add ${noun}`} onClose={onClose}>
        <Loaded read={read}>{() => null}</Loaded>
      </Dialog>
    );
  const specs = kind.specs(config);
  const add = async (texts: Record<string, string>): Promise<void> => {
    const name = texts.name?.trim() ?? "";
    // A patch would merge the new entry into the existing one.
    if (Object.hasOwn(config[section], name)) throw new Error(`There is already ${noun} named ${name}.`);
    await patchConfig({ [section]: { [name]: computeEdits(specs, {}, texts) } }, config.etag);
  };
  return (
    <FormDialog title={`Add ${noun}`} submit="Add" onSubmit={add} onClose={onClose}>
      <Field
        label="Name"
        hint="Letters, digits, - and _"
        name="name"
        maxLength={32}
        autoComplete="off"
        isRequired
        autoFocus
      />
      <RecordFields specs={specs} />
    </FormDialog>
  );
}

interface MenuProps {
  kind: EntryKind;
  name: string;
  entries?: (MenuEntry | false)[];
  permanent?: boolean;
}

export function EntryMenu({ kind, name, entries = [], permanent }: MenuProps): ReactNode {
  const config = useConfig().data;
  const { section, loss } = kind;
  if (!config) return null;
  const save = (entry: object | null): Promise<unknown> => patchConfig({ [section]: { [name]: entry } });
  const edit = (): void =>
    editSettings(`Edit ${name}`, kind.specs(config, name), config[section][name] ?? {}, save);
  const remove = (): void => confirmThen(`Remove ${name}?`, "Remove", loss, () => save(null));
  return (
    <Menu
      label={`Actions for ${name}`}
      entries={[
        { label: "Edit", icon: "edit", onAction: edit },
        ...entries,
        !permanent && { label: "Remove", icon: "trash", danger: true, onAction: remove },
      ]}
    />
  );
}
