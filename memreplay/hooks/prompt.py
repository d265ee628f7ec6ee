"""The user has said something: a turn begins, with the memories that fit their words."""

import re

from memreplay.clients.events import Prompt, Reply
from memreplay.context.request import understand
from memreplay.hooks import after_tool, turn_end
from memreplay.hooks.main import Ask, Hook
from memreplay.text.english import ROUTINE

# What a client puts before the user's words, or sends in their place: <ide_opened_file>, <task-notification>.
_OF_THE_CLIENT = r"(?s)\A(?:\s*<([a-z]+(?:[-_][a-z]+)+)[\s>].*?(?:</\1>|\Z))+"


def respond(hook: Hook, prompt: Prompt) -> Reply | None:
    turn_end.close_holds(hook)  # a turn that was interrupted had no end
    words = after_tool.ends(re.sub(_OF_THE_CLIENT, "", prompt.text).strip())
    request = understand(words)  # small talk and routine, such as "looks good, commit and push", have no subject
    has_subject = request.paths or any(weight > ROUTINE for weight in request.weights.values())
    return after_tool.whatever_is_due(hook, Ask(prompt=words if has_subject else ""))
