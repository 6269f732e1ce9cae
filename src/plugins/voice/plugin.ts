import type { Plugin } from "../../actor/index.ts";
import { validSettings } from "../../platform/index.ts";
import { voiceCommand } from "./command.ts";
import { voiceEndpoints } from "./endpoints.ts";
import { listenJob, scheduleWithdrawal, withdrawJob } from "./listen.ts";
import { recordingEraser, transcribeCommand } from "./retry.ts";
import { isSet, listeningSettings, speakingSettings, voiceSection } from "./settings.ts";
import { cueJob, scheduleSpeech, speakJob } from "./speak.ts";

export const voice: Plugin = {
  name: "voice",
  jobs: [listenJob, cueJob, speakJob, withdrawJob],
  commands: [voiceCommand, transcribeCommand],
  config: [voiceSection],
  data: { erasers: [recordingEraser] },
  health: { settings: [listeningSettings, speakingSettings] },
  on: {
    supportsVoice: ({ env }) => isSet(env, "STT_PROVIDER") || isSet(env, "TTS_PROVIDER"),
    voiceReceived: ({ agenda }, { id, conversation }) =>
      agenda.enqueue({ lane: `${listenJob.name}:${conversation}`, job: listenJob.name, ref: id }),
    replied: scheduleSpeech,
    voiceDeleted: scheduleWithdrawal,
    features({ env }) {
      const listens = validSettings(listeningSettings, env) !== undefined;
      const speaks = validSettings(speakingSettings, env) !== undefined;
      return [
        {
          name: "voice input",
          on: listens,
          guides: ["voice"],
          note: listens ? "Voice messages are transcribed." : "Messages have to be typed.",
        },
        {
          name: "speech",
          on: speaks,
          guides: ["voice"],
          note: speaks ? "Replies can be spoken." : "Replies are text only.",
        },
      ];
    },
  },
  http: { endpoints: voiceEndpoints },
};
