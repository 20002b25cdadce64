/** The shapes on the wire. A field that has its default value is left out of an event. */

/**
 * @typedef {"queued" | "running" | "waiting-user" | "cancelling"
 *   | "completed" | "failed" | "cancelled" | "interrupted"} Status
 * @typedef {"barge-in" | "hushed" | "superseded" | "overflow" | "disconnected" | "skipped"} CutReason
 * @typedef {"acknowledgement" | "reply" | "prompt" | "report" | "announcement" | "output"} Kind
 * @typedef {"progress" | "result" | "warning" | "error" | "question"} ReportType
 * @typedef {"allowed" | "always" | "denied" | "unattended"
 *   | "expired" | "restarted" | "cancelled"} ApprovalOutcome
 * @typedef {"sent" | "retracted" | "dropped" | "drafted"} Settlement
 * @typedef {"off" | "on" | "read-back"} Review
 * @typedef {{id: string, name: string, summary?: string, detail?: string, acts?: boolean,
 *   parent?: string, grants?: string[], reason?: string}} ToolCall
 * @typedef {{digest: string, name: string, mediaType: string, size: number}} File
 * @typedef {"model" | "permission_mode" | "effort"} AgentOption
 * @typedef {{option: AgentOption, current: string | null, values: Record<string, string>}} Choice
 * @typedef {{choices?: Choice[], commands?: Record<string, string>}} Offer
 */

/**
 * The `data` of each event type that the page reads.
 * @typedef {{
 *   "voice/utterance-start": {utteranceId: string, role: string, via?: string, kind?: Kind,
 *     resumes?: string, taskId?: string, reads?: string},
 *   "voice/utterance-text": {utteranceId: string, sentences: string[], more?: boolean,
 *     heading?: boolean, brief?: boolean},
 *   "voice/sentence-heard": {utteranceId: string, sentence: number},
 *   "voice/utterance-end": {utteranceId: string, role: string, text: string, state: string,
 *     reason?: CutReason},
 *   "voice/utterance-shelved": {utteranceId: string, reason: CutReason},
 *   "voice/routed": {utteranceId: string, action: string},
 *   "voice/draft": {text: string},
 *   "voice/task-delegated": {taskId: string, taskSessionId: string, input: string,
 *     title?: string, files?: File[], follows?: string},
 *   "voice/task-updated": {taskId: string, message: string, files?: File[]},
 *   "voice/task-observation": {taskId: string, status: Status, type?: ReportType,
 *     detail?: string, cause?: string, utteranceId?: string},
 *   "voice/request-held": {utteranceId: string, text: string, review?: boolean,
 *     decision: {instruction?: string}},
 *   "voice/request-settled": {utteranceId: string, outcome: Settlement},
 *   "voice/approval-requested": {approvalId: string, taskId: string, call: ToolCall},
 *   "voice/approval-decided": {approvalId: string, outcome: ApprovalOutcome, grants?: string[]},
 *   "voice/approvals-revoked": {grants?: string[]},
 *   "voice/action-gated": {outcome: string, summary: string, taskId?: string},
 *   "voice/file-held": {file: File},
 *   "voice/file-dropped": {digest: string},
 *   "voice/audio-kept": {utteranceId: string, file: File},
 *   "voice/option-chosen": {option: AgentOption, value: string},
 *   "voice/mode-reset": {},
 *   "voice/started-afresh": {},
 *   "voice/forked": {sessions?: Record<string, string>},
 *   "voice/turn-timed": {},
 *   "assistant/thought": {text: string},
 *   "agent/inbox/queued": {message: {text: string, plain?: string}},
 *   "assistant/message": {text: string},
 *   "tool/call": {call: ToolCall},
 *   "tool/result": {callId: string, output: string, failed?: boolean},
 *   "turn/end": {reason: string, cause?: string},
 * }} Payloads
 * @typedef {{[T in keyof Payloads]: {type: T, seq: number, time: number, data: Payloads[T]}}} Events
 * @typedef {Events[keyof Payloads]} LogEvent
 */

/**
 * @typedef {{utterance: string, sentence: number}} Place
 * @typedef {{type: "ready", session: string, last: number, workspace: string, agent: string,
 *   review: Review}} Ready
 * @typedef {{type: "error", code: string, message: string, id?: string}} Failure
 * @typedef {Ready | Failure
 *   | {type: "event", event: LogEvent}
 *   | {type: "transcript", text: string, final: boolean}
 *   | {type: "sentence", audio?: boolean} & Place
 *   | {type: "sentence_end"} & Place
 *   | {type: "pause"} | {type: "resume"} | {type: "flush"}} ServerFrame
 * @typedef {{type: "text", id: string, text: string}
 *   | {type: "played"} & Place
 *   | {type: "talk", state: "down" | "up" | "draft" | "cancel"}
 *   | {type: "speaker", blocked: boolean}
 *   | {type: "hush"} | {type: "go_on"}
 *   | {type: "cancel", task: string}
 *   | {type: "approval", id: string, answer: "once" | "always" | "deny"}
 *   | {type: "review", id: string, send: boolean, text?: string, saveCorrections?: boolean}
 *   | {type: "options", review: Review}} ClientFrame
 * @typedef {(frame: ClientFrame | ArrayBuffer) => boolean} Send False when there is no connection.
 */

export const CAPTURE_RATE = 16000;
export const PLAYBACK_RATE = 24000;
export const MAX_TEXT_BYTES = 1 << 20;
export const MAX_FILE_BYTES = 20 << 20;
