export interface Recorder {
  began: number;
  /** Until `finish`. */
  isRecording(): boolean;
  /** Releases the microphone, and returns the recording. */
  finish(): Promise<Blob>;
}

const FAULTS = new Map([
  ["NotAllowedError", "The browser may not use the microphone. Allow it in this site's settings."],
  ["NotFoundError", "No microphone was found."],
  ["NotReadableError", "The microphone could not be opened. Another program may be using it."],
]);

export async function startRecorder(): Promise<Recorder> {
  if (!isSecureContext) throw new Error("Browsers offer the microphone only to pages on https.");
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch((error: Error) => {
    throw new Error(FAULTS.get(error.name) ?? error.message);
  });
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: 32_000 });
  // This event also fires if the microphone is unplugged.
  const recorded = new Promise<Blob>((resolve) =>
    recorder.addEventListener("dataavailable", ({ data }) => resolve(data)),
  );
  recorder.start();
  let finished = false;
  return {
    began: Date.now(),
    isRecording: () => !finished,
    finish() {
      finished = true;
      recorder.stop();
      for (const track of stream.getTracks()) track.stop();
      return recorded;
    },
  };
}
