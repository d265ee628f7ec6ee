"""Reading what a piece of prose is: a rule, a fact or a command, and what to call it."""

import re
from collections.abc import Sequence

from memreplay.importing.outline import plain
from memreplay.values.secrets import redact
from projections.plain import clip

TITLE_SIZE = 140

_BINDING = re.compile(
    r"\b(?:never|always|must|forbidden|prohibited|mandatory|not allowed|only use)\b"
    r"|(?:^|[.:,] |please )(?:do not|don['’]t)\b"
    r"|^(?:no|important|critical)\b|\brequired (?:for|on|in|before)\b"
    r"|必须|必須|禁止|不要|不得|严禁|嚴禁|务必|ないこと|금지|반드시|никогда|всегда|нельзя",
    re.IGNORECASE,
)
_ADVICE = re.compile(
    r"\b(?:should|prefer\w*|avoid|please|make sure|instead of|rather than)\b|优先|尽量|建议|应该"
    r"|(?:^|[:,] )(?:use|run|keep|follow|write|add|put|place|name|try|ensure|include|update|read|check|wrap|group|order"
    r"|return|handle|document|consider|define|create|make|treat|pass|call|catch|guard|remove|split|commit|ask|be)\b(?!:)",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"\b(?:is|are|was|has|have|uses|lives?|runs|contains|provides|documents|holds)\b", re.IGNORECASE
)
_TERM = re.compile(r"`[^`]+`(?: \*?\([^)]*\)\*?)? ?(?:[:：–—-] |$)|\[[^\]]{2,}\]\([^)]*\)(?:$| ?[:–—-])")
_DEFINITION = re.compile(r"\*\*[^*]+(?::\*\*|\*\*(?: \([^)]*\))? ?[:：–—-] )|[^.`]{1,40}: `[^`]+`$")
_REFERS_BACK = re.compile(
    r"(?:this|these|that|those|it|its|they|otherwise|also|then|but|however|instead|if not|if so|exception|except"
    r"|e\.g|for example|example)\b|.*\b(?:mentioned|described|see) above\b",
    re.IGNORECASE,
)
_SENTENCE = re.compile(r"(?:`[^`]*`|.)+?(?:(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?](?= |$)|[。！？]|$)")
_GENERIC = re.compile(
    r"|(?:agents|claude|gemini)(?:\.local)?\.md.*"
    r"|(?:(?:general|project|repository|agent|development|other|important) )*"
    r"(?:rules?|guide(?:lines)?|instructions|notes?|general|overview|conventions|misc\w*)",
    re.IGNORECASE,
)

_LABELLED = re.compile(r"(?P<label>[^`]{1,80}?)(?::| with| using| via) `(?P<command>[^`]+)`\.?")
_EXPLAINED = re.compile(r"`(?P<command>[^`]+)` ?(?:[:–—#-]+|to) (?P<label>[^`]+)")
_BARE = re.compile(r"(?:[Rr]un )?`(?P<command>[^`]+)`(?P<label>)\.?")
_PROGRAMS = re.compile(
    r"(?:[A-Z_]+=\S* +)*(?:(?:\./\S+|make|pytest|tox|nox|mypy|pyright|rake|rspec|ctest|tsc|yarn)(?: |$)"
    r"|(?:npm|npx|pnpm|bunx?|deno|node|just|task|cargo|go|zig|uvx?|pip3?|poetry|ruff|python3?|docker|git|gh|mvn|gradle"
    r"|dotnet|bundle|rails|mix|composer|php|swift|cmake|bazel|flutter|terraform|kubectl|prettier|eslint|pre-commit"
    r"|bash|sh) )"
)
_TASK = re.compile(r"\b(?:build|tests?|lint\w*|format\w*|run|install|deploy|start|check\w*)\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"<[\w -]+>|\.\.\.|\[--")


def opening(markdown: str) -> str:
    """Return the first paragraph as one plain line. Secrets go first, since half of one is not recognised."""
    first = re.split(r"\n\s*(?:\n|[-*+] |\(?\d+[.)] |```|~~~|\|)", redact(markdown)[0], maxsplit=1)[0]
    return plain(re.sub(r"(?m)^(?:> ?|\[[ xX]\] |</?[\w-]+>$)", "", first))


def first_sentence(markdown: str) -> str:
    match = _SENTENCE.match(opening(markdown))
    return match[0].rstrip(".:：。 ") if match else ""


def heading_text(heading: str) -> str:
    """Return a heading without its number or ornament."""
    return clip(re.sub(r"^[^\w`.@/\[(\"']*(?:\d+(?:\.\d+)*[.)] +)?", "", opening(heading)).rstrip(":： "), 80)


def is_generic(heading: str) -> bool:
    """Whether a heading says nothing about the rules under it."""
    return bool(_GENERIC.fullmatch(heading))


def titled(context: str, sentence: str) -> str:
    """A sentence is led by its heading, which may be all that says what it is about, or that it is forbidden."""
    told = sentence.lower().startswith(context.lower())
    return clip(f"{context}: {sentence}" if sentence and not told else sentence or context, TITLE_SIZE)


def rule_type(markdown: str) -> str | None:
    """Return constraint or preference for text that tells its reader what to do."""
    text = re.sub(r"`[^`]*`", "`", opening(markdown))
    return "constraint" if _BINDING.search(text) else "preference" if _ADVICE.search(text) else None


def is_statement(markdown: str) -> bool:
    return bool(_STATEMENT.search(first_sentence(markdown))) or is_entry(markdown)


def is_entry(markdown: str) -> bool:
    """Whether a bullet is a row of a glossary or an inventory, which means little without the other rows."""
    first = markdown.partition("\n")[0]
    is_row = bool(_DEFINITION.match(first)) or (first.isascii() and len(markdown.split()) < 3)
    return bool(_TERM.match(first)) or (is_row and not rule_type(first_sentence(markdown)))


def terms(items: Sequence[str]) -> str:
    """Return what the first rows of a list are about."""
    return ", ".join(re.split(r"[:：] | [(–—-]", first_sentence(item))[0] for item in items[:8])


def refers_back(markdown: str) -> bool:
    return bool(_REFERS_BACK.match(opening(markdown)))


def command_in(markdown: str) -> tuple[str, str] | None:
    """Return the command and its purpose, if the text opens with those and nothing else."""
    text = opening(markdown)
    match = _BARE.fullmatch(text) or _LABELLED.fullmatch(text) or _EXPLAINED.fullmatch(text)
    if (
        not match
        or _BINDING.search(match["label"])
        or re.search(r"(?i)\b(?:avoid|not|don.t|bad|wrong)\b", match["label"])
    ):
        return None
    command, label = match["command"], match["label"].rstrip(". ")
    has_arguments = re.match(r"[a-z][\w./-]* +[\w.-]", command) and "(" not in command
    return (
        (command, label)
        if is_runnable(command) and (_PROGRAMS.match(command) or (has_arguments and _TASK.search(label)))
        else None
    )


def is_runnable(command: str) -> bool:
    return len(command) <= 200 and not _PLACEHOLDER.search(command)


def starts_a_program(command: str) -> bool:
    return bool(_PROGRAMS.match(command))
