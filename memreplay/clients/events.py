"""The events that set-up subscribes to, each with its matcher. The commands are `mem hook` and `mem hook cursor`."""

CLAUDE_EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "mcp__mem__.*",
    "PostToolUse": "Bash|Read|Edit|Write|MultiEdit|NotebookEdit",
    "PostToolUseFailure": "Bash",
    "PreCompact": None,
    "Stop": None,
}

CURSOR_EVENTS: dict[str, str | None] = {
    "sessionStart": None,
    "beforeSubmitPrompt": None,
    "postToolUse": "Shell|Read|Write",
    "postToolUseFailure": "Shell",
    "preCompact": None,
    "stop": None,
}
