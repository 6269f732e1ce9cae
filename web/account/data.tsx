import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button, FileTrigger } from "react-aria-components";
import { change } from "../api/reads.ts";
import { NO_TIME_LIMIT } from "../api/request.ts";
import { deleteAccount, rawApi, useSession } from "../api/session.ts";
import { saveAs } from "../attachments/files.ts";
import { Confirm } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { counted } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { type Closable, openDialog } from "../ui/overlays.tsx";
import { Section } from "../ui/page.tsx";
import { Act } from "../ui/parts.tsx";
import { Fault } from "../ui/states.tsx";

export function YourData(): ReactNode {
  return (
    <>
      <Section
        title="Take it with you"
        about="A zip of readable files: chats, memories, the journal, files, schedules and settings. It holds no secrets or keys."
        actions={
          <Act icon="import" done="Your export is downloaded." onPress={exportAll}>
            Export everything
          </Act>
        }
      />
      <Import />
      <Section
        title="Leave"
        about="Erases all that the account holds, and takes your agents out of their rooms."
        actions={
          <Act look="danger" onPress={() => openDialog((onClose) => <Deletion onClose={onClose} />)}>
            Delete account
          </Act>
        }
      />
    </>
  );
}

async function exportAll(): Promise<void> {
  const zip = await (await rawApi("GET /api/export", NO_TIME_LIMIT)).blob().catch(() => {
    throw new Error("The export broke off, so nothing was saved. Please try again.");
  });
  saveAs(`dormouse-${new Date().toISOString().slice(0, 10)}.zip`, zip);
}

function Import(): ReactNode {
  const { data, error, isPending, mutate } = useMutation({
    mutationFn: (body: File) => change("POST /api/import", { ...NO_TIME_LIMIT, body }),
  });
  const choose = (
    <FileTrigger acceptedFileTypes={[".zip"]} onSelect={(chosen) => chosen?.[0] && mutate(chosen[0])}>
      <Button className="button outlined" isDisabled={isPending}>
        <Icon name="export" /> Import an export
      </Button>
    </FileTrigger>
  );
  return (
    <Section
      title="Bring it back"
      about="An export from any Dormouse goes into an empty account. All of it arrives, or none."
      actions={choose}
    >
      <div className="detail" aria-live="polite">
        {isPending && "Importing… Keep this page open."}
        {data &&
          `Imported, with ${counted(data.entries, "journal entry", "journal entries")}. The root is ${data.root}.`}
        {data?.warnings.map((warning) => (
          <p key={warning}>{warning}</p>
        ))}
      </div>
      <Fault>{error?.message}</Fault>
    </Section>
  );
}

function Deletion({ onClose }: Closable): ReactNode {
  const email = useSession(({ user }) => user?.email ?? "");
  async function erase({ typed = "" }: Record<string, string>): Promise<void> {
    if (typed.trim().toLowerCase() !== email.toLowerCase())
      throw new Error("That is not this account’s address.");
    await deleteAccount();
  }
  return (
    <Confirm title="Delete your account?" submit="Delete for good" onSubmit={erase} onClose={onClose}>
      <p>
        Your chats, memories, files and schedules are erased, and nothing brings them back. Export them first
        if you may want them.
      </p>
      <Field
        label="Type your email address"
        name="typed"
        placeholder={email}
        inputMode="email"
        autoComplete="off"
        isRequired
      />
    </Confirm>
  );
}
