"""Which of the commands that an agent ran a hook may keep, in the private log and in a summary."""

import re

from memreplay.shell.parse import steps
from memreplay.text.secrets import redact
from memreplay.text.secrets.looks import Look, look

_VARIABLES = (
    "CI NODE_ENV RAILS_ENV RACK_ENV MIX_ENV APP_ENV PYTHONPATH PYTHONWARNINGS PYTHONHASHSEED PYTHONDONTWRITEBYTECODE "
    "DJANGO_SETTINGS_MODULE RUST_BACKTRACE RUST_LOG RUSTFLAGS CGO_ENABLED GOFLAGS NO_COLOR FORCE_COLOR DEBUG VERBOSE"
)


def may_keep(command: str) -> bool:
    """Whether nothing in the command is, or could well be, a credential. An unknown variable's value could."""
    for word in (word for step in steps(command) for word in step.words):
        name, assigned, value = word.partition("=")
        custom = assigned and re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) and name not in _VARIABLES.split()
        if custom and look(value) > Look.STAND_IN and not re.fullmatch(r"\d{1,3}|true|false", value):
            return False
        value = value if assigned else word
        pieces = [] if "/" in value or "::" in value else re.split(r"[\s_:.,=-]", value)
        long = (each for each in pieces if len(each) >= 8 and not re.match("[Tt]est", each))  # not ES2022 or testOauth2
        if re.search(r"\w:[^\s/]+@", value) or any(look(piece) >= Look.CHOSEN for piece in long):
            return False
    return not redact(command)[1]
