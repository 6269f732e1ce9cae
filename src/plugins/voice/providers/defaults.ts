// Apart from the providers' code, so that settings can be checked at start without loading it.
export const BASE_URLS = {
  openai: "https://api.openai.com/v1",
  deepgram: "https://api.deepgram.com",
  elevenlabs: "https://api.elevenlabs.io",
  cartesia: "https://api.cartesia.ai",
};

export type ProviderName = keyof typeof BASE_URLS;

export interface Speaker {
  TTS_BASE_URL: string;
  TTS_MODEL: string;
  TTS_VOICE: string;
}

/** What is not here, the operator must set. */
export const SPEAKERS: Record<ProviderName, Partial<Speaker>> = {
  // Only other servers are left: OpenAI shuts down every model of this route on 6 January 2027.
  openai: {},
  deepgram: { TTS_BASE_URL: BASE_URLS.deepgram, TTS_MODEL: "aura-2", TTS_VOICE: "thalia-en" },
  // The voices that came with every account expired at the end of 2026.
  elevenlabs: { TTS_BASE_URL: BASE_URLS.elevenlabs, TTS_MODEL: "eleven_flash_v2_5" },
  cartesia: {
    TTS_BASE_URL: BASE_URLS.cartesia,
    TTS_MODEL: "sonic-3.5",
    TTS_VOICE: "694f9389-aac1-45b6-b726-9d9369183238",
  },
};
