// A DeepSeek Harness plugin that gives the host what ACP does not: steering with exact claims,
// streamed text, the real end reason, scoped tools, and a hold before every tool.
// It speaks JSON-RPC lines with dsh.py over a loopback socket.
import { randomUUID } from 'node:crypto'
import { connect } from 'node:net'

export const name = 'host-bridge'
export const inject = ['agents', 'permissionPresets', 'systemPrompt', 'tools']

const GUIDANCE_ORDER = 10_000

class Host {
  #socket
  #waiting = new Map()
  #lastId = 0

  constructor(address, methods) {
    const [port, token] = address.split(':')
    this.#socket = connect({ host: '127.0.0.1', port: Number(port), noDelay: true })
    this.#socket.setEncoding('utf8').unref().write(`${token}\n`)
    let rest = ''
    this.#socket.on('data', (text) => {
      const lines = (rest + text).split('\n')
      rest = lines.pop()
      for (const line of lines) this.#receive(JSON.parse(line), methods)
    })
    // With no host to hold them, tools must not run.
    this.#socket.on('error', () => {}).on('close', () => process.exit(1))
  }

  notify(method, params) {
    this.#send({ method, params })
  }

  /** Resolves with `refusal` set if the host refuses, fails, or the call is aborted. */
  ask(method, params, signal) {
    const id = ++this.#lastId
    const { promise, resolve } = Promise.withResolvers()
    const withdraw = () => {
      this.notify('$/cancel_request', { requestId: id })
      resolve({ refusal: 'The call was cancelled.' })
    }
    this.#waiting.set(id, resolve)
    this.#send({ id, method, params })
    signal.addEventListener('abort', withdraw, { once: true })
    return promise.finally(() => {
      this.#waiting.delete(id)
      signal.removeEventListener('abort', withdraw)
    })
  }

  #receive({ id, method, params, result, error }, methods) {
    if (method === undefined) {
      this.#waiting.get(id)?.(error ? { refusal: error.data?.details ?? error.message } : result)
    } else if (id !== undefined) {
      // Answered without a tick between, so that an answer keeps its place among the updates.
      const answer = (result = null) => this.#send({ id, result })
      try {
        methods[method](params, answer)
      } catch ({ message }) {
        this.#send({ id, error: { code: -32603, message } })
      }
    }
  }

  #send(message) {
    this.#socket.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  }
}

class Bridge {
  agent
  endReason = null
  inTurn = false
  lastSubagentCall = null
  /** The answers owed for steers that are neither claimed nor withdrawn, by message id. */
  steers = new Map()
  /** The definition and disposers of each scoped tool, by name. */
  scoped = new Map()

  constructor(ctx, address) {
    this.ctx = ctx
    this.host = new Host(address, this)
  }

  attach({ sessionId, sandbox, noTools }, answer) {
    const { agents, permissionPresets } = this.ctx
    this.agent = agents.get(sessionId)
    // Messages that a crash left unclaimed would run with the next prompt.
    this.agent.inbox.clear()
    // A resumed session would otherwise keep the mode of its last run.
    permissionPresets.set(this.agent.session, sandbox ?? permissionPresets.defaultPreset)
    if (noTools) this.agent.ctx.tools.restrict({ allow: [] })
    answer()
  }

  begin({ tools }, answer) {
    const wanted = new Set(tools.map((tool) => JSON.stringify(tool)))
    for (const [name, { definition, disposers }] of this.scoped) {
      if (wanted.has(definition)) continue
      for (const dispose of disposers) dispose()
      this.scoped.delete(name)
    }
    for (const tool of tools) if (!this.scoped.has(tool.name)) this.install(tool)
    this.inTurn = true
    this.endReason = null
    answer()
  }

  steer({ text }, answer) {
    if (!this.inTurn) return answer(false)
    const id = randomUUID()
    this.steers.set(id, answer)
    // Unlike `steer`, `inject` never wakes an idle agent: only the host opens turns.
    this.agent.inject({ id, role: 'user', source: { kind: 'user' }, content: [{ type: 'text', text }] })
  }

  end(_, answer) {
    this.inTurn = false
    for (const id of [...this.steers.keys()]) {
      this.agent.inbox.remove(id)
      this.settleSteer(id, false)
    }
    answer(this.endReason)
  }

  settleSteer(id, claimed) {
    this.steers.get(id)?.(claimed)
    this.steers.delete(id)
  }

  install(tool) {
    const { name, description, parameters, guidance } = tool
    const { tools, systemPrompt } = this.agent.ctx
    const disposers = [
      tools.register({
        name,
        description,
        parameters,
        output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
        execute: async (input, { signal }) => {
          const { output, refusal } = await this.host.ask('call', { name, input }, signal)
          if (refusal !== undefined) throw new Error(refusal)
          return output
        },
      }),
      systemPrompt.section({
        name: `host:${name}`,
        order: GUIDANCE_ORDER,
        text: guidance,
        interpolate: false,
      }),
    ]
    this.scoped.set(name, { definition: JSON.stringify(tool), disposers })
  }

  /** Runs for the tools of subagents too. Scoped tools are supervised when the host runs them. */
  async hold({ callId, name, arguments: input, signal, agent }, next) {
    if (this.scoped.has(name)) return next()
    const nested = agent !== undefined && agent !== this.agent
    if (!nested && name.startsWith('subagent')) this.lastSubagentCall = callId
    const parent = nested ? this.lastSubagentCall : null
    const { refusal } = await this.host.ask('hold', { id: callId, name, input, parent }, signal)
    return refusal === undefined ? next() : { kind: 'deny', reason: refusal }
  }

  finished({ callId, name }, { content, isError }) {
    if (this.scoped.has(name)) return
    this.host.notify('update', {
      sessionUpdate: 'tool_call_update',
      toolCallId: callId,
      title: name,
      status: isError ? 'failed' : 'completed',
      content: content
        .filter(({ type }) => type === 'text')
        .map((block) => ({ type: 'content', content: block })),
    })
  }

  streamed(agent, { chunk, attemptId }) {
    const own = agent === this.agent
    const content = { text: chunk?.text }
    if (chunk?.type === 'usage') {
      const { inputTokens, outputTokens, cacheReadTokens: cachedReadTokens } = chunk.usage
      this.host.notify('usage', { inputTokens, outputTokens, cachedReadTokens })
    } else if (own && chunk?.type === 'text-delta') {
      this.host.notify('update', { sessionUpdate: 'agent_message_chunk', messageId: attemptId, content })
    } else {
      // Without content it is only a sign of life.
      const thought = own && chunk?.type === 'reasoning-delta'
      this.host.notify('update', { sessionUpdate: 'agent_thought_chunk', ...(thought && { content }) })
    }
  }
}

export function apply(ctx) {
  const bridge = new Bridge(ctx, process.env.DSH_HOST_BRIDGE)
  ctx.on('tools/pre-execute', (call, next) => bridge.hold(call, next))
  ctx.on('tools/result', (call, result) => bridge.finished(call, result))
  ctx.on('agent/assistant-stream', ({ agent, frame }) => bridge.streamed(agent, frame))
  ctx.on('agent/inbox/claimed', ({ message }) => bridge.settleSteer(message.id, true))
  ctx.on('session/event', (session, { type, data }) => {
    if (type === 'turn/end' && session === bridge.agent?.session) bridge.endReason = data.reason
  })
}
