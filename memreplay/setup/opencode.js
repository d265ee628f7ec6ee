// Passes opencode's hooks to `mem hook opencode`, and its answers back. Without mem it does nothing.
import { spawnSync } from "node:child_process"
import { setTimeout as sleep } from "node:timers/promises"

// A user can have this plugin in their own settings too. Those load first, and know where mem is.
const served = (globalThis[Symbol.for("memreplay")] ??= new WeakSet())

// `parents` has, for a subagent's session, the one that started it.
const connect = (cwd, parents) => {
  const greetings = new Map()
  // Synchronous, because `opencode run` exits without waiting for the handlers of its last event.
  const ask = (event, session, input = {}, output = {}) => {
    const parent = parents.get(session)
    const who = { session_id: parent ?? session, agent_id: parent ? session : "" }
    const payload = JSON.stringify({ hook_event_name: event, ...who, cwd, input, output })
    if (event === "session.compacted") greetings.delete(session)
    try {
      return JSON.parse(spawnSync("mem", ["hook", "opencode"], { cwd, input: payload, timeout: 10000 }).stdout) ?? {}
    } catch {
      return {}
    }
  }
  const greeting = (session) => {
    if (!greetings.has(session)) greetings.set(session, ask("session.start", session).context)
    return greetings.get(session)
  }
  const hold = (session, tool, args) => {
    const { hold } = ask("tool.execute.before", session, { tool }, { args })
    if (hold) throw new Error(hold)
  }
  return { ask, greeting, hold }
}

const version1 = async ({ client, directory }) => {
  if (served.has(client)) return {}
  served.add(client)
  const [parents, lastMessages] = [new Map(), new Map()]
  const { ask, greeting, hold } = connect(directory, parents)
  return {
    "experimental.chat.system.transform": async ({ sessionID }, output) => {
      if (sessionID && greeting(sessionID)) output.system.push(greeting(sessionID))
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      greeting(sessionID)
      const { context } = ask("chat.message", sessionID, {}, { parts: parts.filter((part) => part.type === "text") })
      const id = `${parts.at(-1)?.id}m`
      if (context) parts.push({ id, sessionID, messageID: message.id, type: "text", text: context, synthetic: true })
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) => hold(sessionID, tool, args),
    "tool.execute.after": async (input, output) => {
      if (typeof output?.output !== "string") return
      const { context } = ask("tool.execute.after", input.sessionID, input, output)
      if (context) output.output += `\n\n${context}`
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => void lastMessages.set(sessionID, text),
    event: async ({ event: { type, properties } }) => {
      const { sessionID, info } = properties ?? {}
      if (type === "session.created" && info.parentID) parents.set(info.id, parents.get(info.parentID) ?? info.parentID)
      if (type === "session.compacted") ask(type, sessionID)
      if (type === "session.idle" && !parents.has(sessionID)) ask(type, sessionID, { text: lastMessages.get(sessionID) })
    },
  }
}

// It is reported to mem in the words of version 1.
const version2 = async ({ location, session, tool, event, mcp }) => {
  if (!tool?.hook) return
  const [parents, lastMessages, stop] = [new Map(), new Map(), new AbortController()]
  const { ask, greeting, hold } = connect(location.directory, parents)
  // It would take its first step before the server is up.
  const isStarting = async () =>
    (await mcp.list()).data.some(({ name, status }) => name === "mem" && /pending|connected/.test(status.status)) &&
    !(await tool.list()).some(({ id }) => id.startsWith("mem_"))
  const deadline = Date.now() + 30000
  await session.hook("prompt", async ({ sessionID, prompt }) => {
    while (Date.now() < deadline && (await isStarting().catch(() => false))) await sleep(100)
    const { parentID } = await session.get({ sessionID })
    if (parentID) parents.set(sessionID, parents.get(parentID) ?? parentID)
    greeting(sessionID)
    const { context } = ask("chat.message", sessionID, {}, { parts: [{ text: prompt.text }] })
    if (context) prompt.text += `\n\n${context}`
  })
  await session.hook("context", ({ sessionID, system }) => {
    if (greeting(sessionID)) system.push({ type: "text", text: greeting(sessionID) })
  })
  await session.hook("compaction", ({ sessionID }) => void ask("session.compacted", sessionID))
  await tool.hook("execute.before", ({ sessionID, tool, input }) => hold(sessionID, tool, input))
  await tool.hook("execute.after", (call) => {
    if (call.status !== "completed") return
    const { content = [], metadata } = call.result
    const parts = typeof content === "string" ? [{ type: "text", text: content }] : content
    const output = { output: parts.map((part) => part.text ?? "").join("\n"), metadata }
    const { context } = ask("tool.execute.after", call.sessionID, { tool: call.tool, args: call.input }, output)
    if (context) call.result = { ...call.result, content: [...parts, { type: "text", text: context }] }
  })
  const listen = async () => {
    for await (const { type, data } of event.subscribe({ signal: stop.signal })) {
      if (type === "session.text.ended") lastMessages.set(data.sessionID, data.text)
      if (type === "session.execution.succeeded" && !parents.has(data.sessionID))
        ask("session.idle", data.sessionID, { text: lastMessages.get(data.sessionID) })
    }
  }
  listen().catch(() => {})
  return () => stop.abort()
}

export default { id: "memreplay", server: version1, setup: version2 }
