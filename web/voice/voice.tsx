import "./voice.css";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "react-aria-components";
import type { Choice } from "../chat/choice.ts";
import type { Message } from "../chat/history.ts";
import { useSending } from "../chat/send.ts";
import { Icon } from "../ui/icon.tsx";
import { Fault } from "../ui/states.tsx";
import { deliver, discard, type Recorded, sendRecording, spokenHere, useRecorded } from "./messages.ts";
import { Microphone } from "./microphone.tsx";
import { resumeAudio, speak, stopSpeaking, usePlayer } from "./player.ts";
import { useVoiceSettings } from "./settings.ts";

export interface VoiceProps {
  conversation: string | undefined;
  /** Goes with a conversation's first message. */
  choice: Choice;
  said: Message[];
  onSend(): void;
}

/** The ids of messages whose replies have been spoken or skipped. */
const settled = new Set<string>();

/** Shows the microphone in the composer, and speaks the replies to messages sent from this tab. */
export function Voice({ conversation, choice, said, onSend }: VoiceProps): ReactNode {
  const { maxSeconds, replies = "never" } = useVoiceSettings();
  const player = usePlayer();
  const [fault, setFault] = useState<string>();
  const unsent = useRecorded().unsent.filter((one) => one.conversation === conversation);

  useEffect(() => {
    for (const { id, role, run, text } of said) {
      // A command has the role "user" until the stored message is fetched, so check its text too.
      if (role !== "user" || /^[!/]/.test(text) || !run || !(id in useSending.getState()) || settled.has(id))
        continue;
      settled.add(id);
      if (replies === "always" || (replies === "auto" && spokenHere.has(id))) speak(run);
    }
  }, [said, replies]);
  useEffect(() => stopSpeaking, []);

  return (
    <>
      <div className="voice-notes">
        <Fault>{fault ?? player.fault}</Fault>
        {unsent.map((one) => (
          <Unsent key={one.id} recorded={one} />
        ))}
      </div>
      {player.speaking && (
        <Button className="button round outlined" aria-label="Stop speaking" onPress={stopSpeaking}>
          <Icon name="hush" />
        </Button>
      )}
      {maxSeconds !== undefined && (
        <Microphone
          maxSeconds={maxSeconds}
          onFault={setFault}
          onRecorded={(audio) => {
            onSend();
            sendRecording(conversation, audio, choice);
          }}
        />
      )}
    </>
  );
}

function Unsent({ recorded }: { recorded: Recorded }): ReactNode {
  const { id, fault } = recorded;
  if (!fault) return <p className="aside slow">Sending the recording…</p>;
  return (
    <>
      <Fault>{`The recording was not sent. ${fault.message}`}</Fault>
      <p className="aside">
        {fault.mayPass && (
          <Button className="button outlined" onPress={() => deliver(recorded)}>
            Retry
          </Button>
        )}
        <Button className="button outlined" onPress={() => discard(id)}>
          Discard
        </Button>
      </p>
    </>
  );
}

export function ReadAloud({ run }: { run: string }): ReactNode {
  const { replies } = useVoiceSettings();
  function read(): void {
    stopSpeaking();
    resumeAudio();
    speak(run);
  }
  return (
    replies && (
      <Button className="button round" aria-label="Read aloud" onPress={read}>
        <Icon name="speaker" />
      </Button>
    )
  );
}
