"""What a hook needs looked up, and what it gets back. Both are plain data, since they may cross a socket."""


class Ask:
    """`files` have been read, each with its lines. `warned` are the memories that warn of a call yet to be made.

    If it is `before` a call, `files` are about to be edited unread, and `ruling` are their rules.
    `cued` are those whose cues a finished command or its output has, and `error` is that output if it reads as one.
    """

    def __init__(self, *, prompt: str = "", error: str = "", before: bool = False) -> None:
        self.prompt = prompt
        self.error = error
        self.before = before
        self.warned: list[str] = []
        self.ruling: list[str] = []
        self.cued: list[str] = []
        self.files: list[tuple[str, tuple[int, int] | None]] = []
        self.glimpsed = False  # the files were only searched, so each has a line or two
        self.nudge = ""  # a line that asks the agent to save something
        self.wants_task = False  # the session has none yet for its summary
        self.only_index = False  # nothing is to be said; the index is out of date
        self.client = ""  # by the name that set-up knows it by
        self.folder = ""  # where the agent works
        self.is_subagent = False
        self.limit = 0  # of the text, in UTF-16 code units


class Answer:
    """`shown` has each memory in `text` as its id, its route and its form, and `versions` has their versions."""

    def __init__(self) -> None:
        self.text = ""
        self.shown: list[tuple[str, str, str]] = []
        self.versions: dict[str, str] = {}
        self.may_hold = False
        self.task = ""  # as much of the prompt as a summary keeps
        self.offers_seeding = False
