import { lazy, type ReactNode, Suspense } from "react";
import { Button } from "react-aria-components";
import { useProfile } from "../profile/profile.ts";
import { Logo } from "../ui/icon.tsx";
import { Boundary } from "../ui/states.tsx";

const FirstRun = lazy(async () => ({ default: (await import("../profile/first-run.tsx")).FirstRun }));

const OPENINGS = [
  "Remember that I don’t eat meat",
  "Remind me in 20 minutes to stretch",
  "What do you know about me?",
];

/** What an empty chat shows. It includes the first-run form, so that a new user can start typing at once. */
export function Greeting({
  onPick,
  focusInput,
}: {
  onPick(text: string): void;
  focusInput(): void;
}): ReactNode {
  const profile = useProfile().data;
  return (
    <div className="greeting">
      <Logo size={56} />
      <h2>What’s on your mind?</h2>
      {profile?.introduced === false ? (
        <Boundary>
          <Suspense>
            <FirstRun profile={profile} onDone={focusInput} />
          </Suspense>
        </Boundary>
      ) : (
        <>
          <p>Dormouse can remember things from one chat to the next, and remind you when it’s time.</p>
          <div className="openings">
            {OPENINGS.map((text) => (
              <Button key={text} className="button outlined" onPress={() => onPick(text)}>
                {text}
              </Button>
            ))}
          </div>
        </>
      )}
    </div>
  );
}
