// The Actor is one user's Durable Object: inbox, turn, outbox, approvals, configuration and meter.
// Code outside the kernel imports it only through this file.

export { checkCaller } from "./account/check-caller.ts";
export type { Credential, VerifiedCaller } from "./account/credential.ts";
export { type AccountId, accountId, signupSettings } from "./account/identity.ts";
export { createKey, KEY_PREFIX, readKey, revokeKeys, useKey } from "./account/keys.ts";
export { getAccountPointer, setAccountPointer } from "./account/pointer.ts";
export { canonicalZone, getProfile, getTimeZone, localTime, TimeZone } from "./account/profile.ts";
export { hasScope, type RequiredScope } from "./account/scopes.ts";
export { deriveAccountKey, encryptionSettings, seal, unseal } from "./account/sealing.ts";
export {
  fillSecrets,
  redactKnownSecrets,
  redactOriginSecrets,
  registerSecretValue,
  revealSecret,
  SecretName,
  secretsNamedIn,
  secretValues,
} from "./account/secrets.ts";
export {
  type AccountStatus,
  getAccountStatus,
  refuseIfSuspended,
  SUSPENDED_MESSAGE,
} from "./account/status.ts";
export { isBeforeRestore, onceAfterRestore, restoredAt } from "./approvals/after-restore.ts";
export {
  type Approval,
  approvedStep,
  findCallApproval,
  isApprovalPending,
  listRunApprovals,
  pendingApprovals,
  settledApprovals,
  withdrawApprovals,
} from "./approvals/approvals.ts";
export { escapeInvisible } from "./approvals/buttons.ts";
export { withChanges } from "./approvals/changes.ts";
export { listGrants, revokeGrant } from "./approvals/grants.ts";
export { quoteUntrusted, recordChange, trackChange, trackCreation } from "./approvals/track-change.ts";
export { extractUrls } from "./approvals/user-urls.ts";
export { fetchAudience, roomScope } from "./audience/audience.ts";
export {
  type Destination,
  DestinationName,
  describeDestination,
  destinationAt,
  fetchDestinations,
  findDestination,
  isDestinationLost,
  possibleDestinations,
  withChatName,
} from "./audience/destinations.ts";
export { buildDelegateView, buildMemoryView } from "./audience/memory-view.ts";
export { findVisibleTurn, getDelegator, getReplyTarget, rootTurn } from "./audience/parent-turns.ts";
export { findDefaultChat, findFallbackChat, losesEncryption, mayBeEncrypted } from "./audience/places.ts";
export { getGlobalBudget, NEAR_BUDGET_SHARE } from "./billing/global-budget.ts";
export { guestLimits } from "./billing/guest-allowance.ts";
export { chargeGuestStorage, hasGuestStorage, hasSharedStorage } from "./billing/guest-storage.ts";
export {
  type AccountPlan,
  countMessage,
  DEFAULT_PLAN,
  defaultLimits,
  getAccountPlan,
  PlanLimits,
  setPlan,
} from "./billing/limits.ts";
export { capLiftsAt, createMeter, firstDayOfLast, guestBudget, today, tokensLeft } from "./billing/meter.ts";
export { hasStorage, requireStorage } from "./billing/storage.ts";
export { figuresOver } from "./billing/usage-figures.ts";
export { availableCommands, checkCommand, commandUsageError } from "./commands/command.ts";
export { firstWord, splitCommand, splitMention } from "./commands/command-line.ts";
export {
  AUTO_AGENT,
  agentsSection,
  allAgents,
  DEFAULT_DISPLAY_NAME,
  findAgent,
  getDisplayName,
  MAX_TEAM_SIZE,
  matchesAny,
  requireAgent,
} from "./config/agents.ts";
export {
  applyConfig,
  ConfigName,
  currentConfig,
  getConfig,
  namedEntries,
  orEmpty,
  switchable,
} from "./config/config.ts";
export { valueAt } from "./config/diff.ts";
export { embeddingSettings } from "./config/model-settings.ts";
export { type ConfiguredRoom, configuredRooms, createdRooms, getLatestRoomId } from "./config/rooms.ts";
export { findMentionedAgents } from "./config/teams.ts";
export { buildConfigSchema, checkSecret } from "./config/validate.ts";
export { readLatestConfig } from "./config/versions.ts";
export {
  API_CHANNEL,
  apiAddress,
  type Conversation,
  type ConversationAddress,
  ConversationName,
  DELETED_ACTIVE_AT,
  findConversation,
  listChildConversations,
  listConversations,
  listRoomConversations,
  markDeleted,
  openConversation,
  readConversation,
  toTitle,
  UNTITLED,
  updateConversation,
  updateTurnOptions,
} from "./conversations/conversations.ts";
export type { InternalRun, Recording } from "./conversations/options.ts";
export { conversations } from "./conversations/tables.ts";
export { discardConversation } from "./erasure/cleanup.ts";
export { planErasure } from "./erasure/erase.ts";
export {
  EventStream,
  endpoint,
  invalidInput,
  parseInput,
  RawResponse,
  Timestamp,
  timestamp,
  Upload,
} from "./http/endpoint.ts";
export { IdempotencyHeaders, runOnce } from "./http/idempotency.ts";
export { createRevocationWatcher, disconnectRevoked, type RevocationWatcher } from "./http/revocations.ts";
export { CALLER_HEADER } from "./http/sockets.ts";
export { KEEP_ALIVE_MS, readRunProgress } from "./http/sse.ts";
export { withStaged } from "./http/temp-storage.ts";
export { checkUploadSize, limitUploadBody } from "./http/upload.ts";
export { decideApprovals } from "./inbox/approval-answers.ts";
export { editQuestion, findAskedTurn, retractMessage, retractQuestions } from "./inbox/edits.ts";
export {
  acceptMessage,
  checkMessageLength,
  computeRunId,
  type IncomingMessage,
  isCommand,
  MAX_MESSAGE_LENGTH,
  receive,
  type TypedMessage,
} from "./inbox/inbox.ts";
export { MAX_AGENT_STREAK, type MessageSituation, type ThreadFacts } from "./inbox/policy.ts";
export { agentsOpenTo, chooseResponder, type Responder } from "./inbox/responder.ts";
export { transcribeAgain } from "./inbox/retry.ts";
export { checkSelection } from "./inbox/selection.ts";
export { AcceptedResponse, applySendOptions, SendOptions } from "./inbox/send-schema.ts";
export type { Actor, Registry } from "./interfaces/actor.ts";
export type { AgentConfig } from "./interfaces/agent.ts";
export {
  type Audience,
  type Channel,
  type ChannelIds,
  type FilePart,
  findChannel,
  type MessagePart,
  type PrivateChats,
  type SendTarget,
  type Transport,
  Undeliverable,
} from "./interfaces/channel.ts";
export type { Command, CommandAnswer, CommandContext } from "./interfaces/command.ts";
export type { ConfigProblem, ConfigSection } from "./interfaces/config-section.ts";
export type { Eraser, Match } from "./interfaces/eraser.ts";
export { type Feature, fetchFeatures, type RoomMove, type RoomName } from "./interfaces/events.ts";
export type { Endpoint, PublicRoute, SocketRoute, UploadPolicy, WorkerCall } from "./interfaces/http.ts";
export type { Linker, Merger } from "./interfaces/merger.ts";
export type { HealthProbe, Plugin } from "./interfaces/plugin.ts";
export {
  type ActorBinding,
  callActor,
  type Rpc,
  type RpcResult,
  toRpcResult,
  unwrapRpcResult,
} from "./interfaces/rpc.ts";
export { type EndedTurn, findRunKind, type RunKind, type TurnPolicy } from "./interfaces/run-kind.ts";
export {
  type DataPolicy,
  type DeferredCall,
  derived,
  excluded,
  exportOnly,
  portable,
} from "./interfaces/table-policy.ts";
export {
  type ActorTool,
  type ToolContext,
  type TurnContext,
  type TurnExtras,
  tool,
} from "./interfaces/tool.ts";
export type { Trigger } from "./interfaces/trigger.ts";
export { findUndoable, type Undoable } from "./interfaces/undoable.ts";
export { UsageFigures, type UsageReport } from "./interfaces/usage.ts";
export { type AccountDeletion, closeAccount, eraseAccount, setSpentBefore } from "./lifecycle/deletion.ts";
export { moveRoom } from "./lifecycle/moved-room.ts";
export { tellOfRestore } from "./lifecycle/restore.ts";
export { revokeAllAccess, revokeSessions, setSuspended, verifyCaller } from "./lifecycle/revoke.ts";
export { type LinkCode, parseLinkCode, redeemLinkCode, voidLinkCode } from "./linking/codes.ts";
export { isOwnAccount, listLinks, resolveHomeAccount } from "./linking/links.ts";
export { describeAgent } from "./models/choose-agent.ts";
export { buildRecallQuery } from "./models/embedding.ts";
export { operatorsEndpoint } from "./models/endpoints.ts";
export { askCheapModel, findModel, type ModelSelection, resolveModel } from "./models/models.ts";
export { ActorObject } from "./object.ts";
export { type Delivery, type DeliveryContent, deliverContent, retractParts } from "./outbox/deliver.ts";
export { cancelPost, post, sendLane, waitForDelivery } from "./outbox/outbox.ts";
export {
  findSentPart,
  listMessageParts,
  listSentParts,
  markRetracted,
  type SentPart,
} from "./outbox/sent-parts.ts";
export { splitMarkdown } from "./outbox/split-text.ts";
export { systemPromptOpening } from "./prompt/instructions.ts";
export { buildRegistry } from "./registry.ts";
export { MAX_ATTACHMENTS, mergeQuestions, readQuestions, turnLane } from "./runs/batching.ts";
export { nextProgress } from "./runs/live-turn.ts";
export { FORWARDED, ownWords, withQuotation } from "./runs/own-words.ts";
export { buildProgress, type RunProgress } from "./runs/progress.ts";
export {
  findRun,
  notePassedTo,
  openRuns,
  type Run,
  readPassedTo,
  requireRun,
  updateRun,
} from "./runs/runs.ts";
export { dropSteps, finalAnswer, readSteps, saveStep } from "./runs/steps.ts";
export type { RunEnding } from "./runs/tables.ts";
export { ActiveHours, nextActiveTime } from "./triggers/active-hours.ts";
export {
  buildTriggerButtons,
  createControlEndpoint,
  STATE_LABELS,
  setTriggerEnabled,
} from "./triggers/controls.ts";
export {
  addJobRun,
  describeJobHistory,
  historyMerger,
  importJobRuns,
  isJobRunOpen,
  type JobRun,
  JobRunResponse,
  listJobRuns,
  readDisclosures,
  readJobHistory,
  runningTurns,
} from "./triggers/history.ts";
export {
  disableJob,
  dropJob,
  type Firing,
  isJobBusy,
  isJobPaused,
  postForJob,
  resetPermissions,
  setJobPaused,
  startJob,
  stopJob,
} from "./triggers/jobs.ts";
export { checkJobOptions, JobOptions, resolveJobOptions } from "./triggers/options.ts";
export { postponeWork } from "./triggers/queue.ts";
export type { JobPrompt } from "./triggers/tables.ts";
export { latestTry } from "./turn/answer-again.ts";
export { inheritTurnOptions, originRun } from "./turn/delegation.ts";
export { endTurn, interruptTurn, stopTurn, toFailedOutcome } from "./turn/end-turn.ts";
export { endPausedTurn, endUnresumed, isTurnPaused } from "./turn/pause.ts";
export { resumeTurn } from "./turn/turn.ts";
export {
  isUntranscribed,
  setTranscript,
  toTranscriptNoteId,
  UNTRANSCRIBED,
  type UntranscribedRun,
  waitForTranscript,
} from "./turn/voice-input.ts";
export { mayUseFileTool, readableFile } from "./workspace/access.ts";
export { checkAttachments } from "./workspace/attachments.ts";
export {
  CSV,
  type FileContent,
  HTML,
  isImage,
  MARKDOWN,
  PDF,
  PLAIN,
  parseFileContent,
} from "./workspace/content.ts";
export { splitLines, type TextLine } from "./workspace/lines.ts";
export { getFileArea, parseWritablePath, RESULTS_FOLDER } from "./workspace/paths.ts";
export { formatTextPage, READ_TOOL, resultLimit } from "./workspace/results.ts";
export {
  dropFile,
  filesIn,
  findFile,
  insertFile,
  readFileBytes,
  readFileText,
  type StoredFile,
} from "./workspace/store.ts";
export { keepSentFile, type SentFile } from "./workspace/uploads.ts";
export { deleteFile, saveFile, WORKSPACE_QUOTA } from "./workspace/workspace.ts";
