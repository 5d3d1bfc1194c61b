// Gives OpenCode this project's memory, by running `git cairn hook agent opencode EVENT`.
// It does nothing for somebody who has not installed git cairn.
import { execFile, execFileSync } from "node:child_process"

const EDIT_TOOLS = ["edit", "multiedit", "write", "apply_patch", "patch"]
const TIMEOUT_MS = 10_000

export const Cairn = async ({ directory }) => {
  const options = { cwd: directory, timeout: TIMEOUT_MS, windowsHide: true }
  const makeArguments = (event) => ["cairn", "hook", "agent", "opencode", event]
  const makePayload = (session, fields) =>
    JSON.stringify({ session_id: session, cwd: directory, ...fields })

  const ask = (event, session, fields) =>
    new Promise((resolve) => {
      const child = execFile("git", makeArguments(event), options, (_, stdout) => resolve(stdout))
      child.stdin.on("error", () => {})
      child.stdin.end(makePayload(session, fields))
    })
      .then(JSON.parse)
      .catch(() => ({}))

  // OpenCode does not wait for an event's handler, and `opencode run` exits right after the last.
  const report = (event, session) => {
    const input = makePayload(session)
    try {
      execFileSync("git", makeArguments(event), { ...options, input, stdio: "pipe" })
    } catch {
      // git cairn is not installed.
    }
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n")
      const { context } = await ask("prompt", sessionID, { prompt })
      if (!context || !parts.length) return
      // Parts are ordered by ID, and the model alone sees a synthetic one.
      const id = `${parts.at(-1).id}c`
      const messageID = message.id
      parts.push({ id, sessionID, messageID, type: "text", text: context, synthetic: true })
    },

    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      if (!EDIT_TOOLS.includes(tool)) return
      const { denial } = await ask("pre-tool", sessionID, { tool_name: tool, tool_input: args })
      if (denial) throw new Error(denial)
    },

    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      // An MCP tool's result has another shape, and touches no file.
      if (typeof result?.output !== "string") return
      const response = { output: result.output, exit_code: result.metadata?.exit }
      const call = { tool_name: tool, tool_input: args, tool_response: response }
      const { context } = await ask("post-tool", sessionID, call)
      if (context) result.output += `\n\n${context}`
    },

    "experimental.session.compacting": async ({ sessionID }, summary) => {
      const { context } = await ask("pre-compact", sessionID)
      if (context) summary.context.push(context)
    },

    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },

    event: async ({ event }) => {
      if (event.type === "session.compacted") report("post-compact", event.properties.sessionID)
      if (event.type === "session.idle") report("stop", event.properties.sessionID)
    },
  }
}
