import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Button } from "react-aria-components";
import { api, useSession } from "../api/session.ts";
import { useOffer } from "../chat/choice.ts";
import { ImportControl } from "../import/import-control.tsx";
import { Icon } from "../ui/icon.tsx";
import { Fault } from "../ui/states.tsx";
import { type Profile, saveProfile } from "./profile.ts";
import { ProfileForm } from "./profile-form.tsx";

/** The button that opened this step was removed, so its heading takes the focus. */
const takeFocus = (heading: HTMLElement | null): void => heading?.focus();

export function FirstRun({ profile, onDone }: { profile: Profile; onDone(): void }): ReactNode {
  const signedUpAs = useSession(({ user }) => user?.name ?? "");
  const [named, setNamed] = useState(false);
  const { frontDoor } = useOffer().data ?? {};
  const ending = useMutation({ mutationFn: () => saveProfile({ introduced: true }), onSuccess: onDone });
  return (
    <div className="first-run">
      {named ? (
        <>
          <h3 ref={takeFocus} tabIndex={-1}>
            Bring the rest along <span className="detail">2 of 2</span>
          </h3>
          <ImportControl />
          {frontDoor && <MatrixOffer frontDoor={frontDoor} />}
          <div className="actions">
            <Button className="button primary" onPress={() => ending.mutate()}>
              Start chatting
            </Button>
            <span className="detail">You can do this later, in Settings.</span>
          </div>
        </>
      ) : (
        <>
          <h3>
            A little about you <span className="detail">1 of 2</span>
          </h3>
          <ProfileForm
            profile={{ ...profile, name: profile.name || signedUpAs }}
            submit="Continue"
            onSaved={() => setNamed(true)}
          >
            <Button className="button" onPress={() => ending.mutate()}>
              Skip
            </Button>
          </ProfileForm>
        </>
      )}
      <Fault>{ending.error?.message}</Fault>
    </div>
  );
}

function MatrixOffer({ frontDoor }: { frontDoor: string }): ReactNode {
  const asking = useMutation({
    mutationFn: () => api("POST /api/links/code"),
    gcTime: 0,
  });
  return (
    <div className="offer">
      <Button className="button outlined" onPress={() => asking.mutate()}>
        <Icon name="link" /> Link Matrix
      </Button>
      <div className="detail" aria-live="polite">
        {asking.data ? (
          <ol>
            <li>
              In your Matrix app, start a chat with <code>{frontDoor}</code>
            </li>
            <li>
              Within 15 minutes, send it <code>!link {asking.data.code}</code>
            </li>
          </ol>
        ) : (
          "Talk to the same assistant from Element or any Matrix app."
        )}
      </div>
      <Fault>{asking.error?.message}</Fault>
    </div>
  );
}
