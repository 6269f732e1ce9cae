// The agent is the model loop, its context window and the model client.
// Code outside the kernel imports it only through this file.

export { connectEmbedder } from "./client/embedding-client.ts";
export { extractJson, extractJsonObject } from "./client/json-answer.ts";
export { connectModel, type ModelEndpoint } from "./client/model-client.ts";
export { findProvider } from "./client/providers/quirks.ts";
export { describeTools, TOOL_SEARCH } from "./context/described-tools.ts";
export { isSmallModel } from "./context/small-model.ts";
export { isTainted } from "./context/window.ts";
export {
  type AnswerFormat,
  askOnce,
  type Meter,
  type Model,
  type ModelAnswer,
  ModelError,
  type ModelRequest,
  RequestRefused,
  type TokenCounts,
  type TokenUsage,
} from "./model.ts";
export { inlineReferences } from "./schema/references.ts";
export { asSchema } from "./schema/walk.ts";
export { getToolSchema, OutcomeUnknown, type ToolDescription, type ToolOutput } from "./tool.ts";
export {
  collectEntryTexts,
  lastExchange,
  parseArguments,
  type Reply,
  type Step,
  stringsIn,
  type ToolCall,
  type ToolResult,
  type TranscriptEntry,
  unansweredCalls,
} from "./transcript.ts";
