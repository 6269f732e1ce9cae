// What chat channels have in common. `defineChannel` makes a whole plugin for a service with a webhook.
// Matrix has its own way in, and uses only the functions for uploads, notices and sending.

export { DOWNLOAD_TRIES, requireUploads, toDownloadError, toUploadFolder } from "./attachments.ts";
export { findAnswerRun } from "./buttons.ts";
export {
  type Button,
  type ChannelClient,
  type Chat,
  ChatMoved,
  type Ingest,
  NotSent,
  type OutgoingFile,
  type OutgoingText,
  SENT_AGAIN,
} from "./client.ts";
export { defineChannel } from "./define-channel.ts";
export type { InboundEvent, InboundEventBody, InboundMessage } from "./events.ts";
export { postNotice, tellUserError } from "./notices.ts";
export { getHomeConversation, sendAndWait } from "./send-tool.ts";
