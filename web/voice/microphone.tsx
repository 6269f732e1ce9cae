import { type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { Button } from "react-aria-components";
import { Icon } from "../ui/icon.tsx";
import { resumeAudio, stopSpeaking } from "./player.ts";
import { type Recorder, startRecorder } from "./recorder.ts";

interface Props {
  maxSeconds: number;
  onRecorded(audio: Blob): void;
  onFault(fault: string | undefined): void;
}

/** One press starts a recording, and the next sends it. */
export function Microphone({ maxSeconds, onRecorded, onFault }: Props): ReactNode {
  const [wanted, setWanted] = useState(false);
  const [recorder, setRecorder] = useState<Recorder>();
  const [seconds, setSeconds] = useState(0);

  function send(): void {
    // The timer can fire again before the next render.
    if (recorder?.isRecording()) void recorder.finish().then(onRecorded);
    setWanted(false);
  }

  const fail = useEffectEvent((error: Error) => {
    onFault(error.message);
    setWanted(false);
  });
  const tick = useEffectEvent(() => {
    const elapsed = recorder ? (Date.now() - recorder.began) / 1000 : 0;
    setSeconds(Math.floor(elapsed));
    if (elapsed >= maxSeconds - 1) send();
  });

  // Releases the microphone however the recording ends, even if permission is granted only afterwards.
  useEffect(() => {
    if (!wanted) return;
    let live = true;
    const starting = startRecorder();
    starting.then((started) => live && setRecorder(started), fail);
    const timer = setInterval(tick, 250);
    return () => {
      live = false;
      clearInterval(timer);
      setRecorder(undefined);
      setSeconds(0);
      starting.then((started) => started.finish()).catch(() => {});
    };
  }, [wanted]);

  function start(): void {
    stopSpeaking();
    resumeAudio();
    onFault(undefined);
    setWanted(true);
  }

  return (
    <>
      {recorder && (
        <>
          <Button
            className="button round"
            aria-label="Discard the recording"
            onPress={() => setWanted(false)}
          >
            <Icon name="trash" />
          </Button>
          <span className="recorded" role="timer" aria-label="Recording">
            {Math.floor(seconds / 60)}:{String(seconds % 60).padStart(2, "0")}
          </span>
        </>
      )}
      <Button
        className={recorder ? "button round primary" : "button round"}
        aria-label={recorder ? "Send the recording" : "Record a voice message"}
        onPress={recorder ? send : start}
      >
        <Icon name={recorder ? "send" : "microphone"} />
      </Button>
    </>
  );
}
