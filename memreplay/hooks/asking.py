"""What a hook needs looked up."""


class Ask:
    """`files` have been read, each with its lines. `warned` are the memories that warn of a call yet to be made.

    `cued` are those whose cues a finished command or its output has, and `error` is that output if it reads as one.
    """

    def __init__(
        self, *, prompt: str = "", error: str = "", cued: list[str] | None = None, warned: list[str] | None = None
    ) -> None:
        self.prompt = prompt
        self.error = error
        self.cued = cued or []
        self.warned = warned or []
        self.files: list[tuple[str, tuple[int, int] | None]] = []
        self.glimpsed = False  # the files were only searched, so each has a line or two
        self.notices: list[str] = []  # of what is wrong with the set-up
        self.folder = ""  # where the agent works
        self.is_subagent = False
        self.limit = 0  # of the answer, in UTF-16 code units
