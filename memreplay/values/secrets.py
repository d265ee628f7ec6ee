"""Finding secrets in text and replacing them with a note of their kind.

Every pattern starts at a literal or at the start of a word and repeats possessively or within a bound, so time is
linear in the text. A pattern's `secret` group is what goes; without one, the whole match does.
"""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

_MARK = "[REDACTED:"
_START = r"(?<![A-Za-z0-9_-])"
# Quoted, or up to a space or to the next setting of a URL or a connection string.
_VALUE = r"""(?P<secret>"[^"\n]{1,4096}+"|'[^'\n]{1,4096}+'|(?:[^\s"'`;&]|[;&](?![\w ]{1,30}=|[\s&]|$))++)"""
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd)|secret|token|credentials?"
    r"|(?:api|access|account|auth|app|private|secret|signing|encryption|master|license|service)[_-]?key(?:[_-]?base)?)"
)

_PROVIDERS = {
    "aws-key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{30,}+",
    "gitlab-token": r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}+(?:\.[\w-]++)*+",
    "anthropic-key": r"sk-ant-[\w-]{20,}+",
    "openai-key": r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}+|[A-Za-z0-9]{20,}+)",
    "stripe-key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9+/]{24,}+",
    "slack-token": r"(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{9,}+",
    "webhook": r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/[\w/-]{20,}+",
    "google-key": r"AIza[\w-]{35,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+",
    "npm-token": r"npm_[A-Za-z0-9]{36,}+",
    "pypi-token": r"pypi-Ag[\w-]{40,}+",
    "huggingface-token": r"hf_[A-Za-z0-9]{30,}+",
    "sendgrid-key": r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
    "telegram-token": r"(?:bot)?\d{8,10}:AA[\w-]{30,}+",
    "age-key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+",
    "api-key": (
        r"(?:do[opr]_v1_|shp(?:at|ss|ca|pa)_|gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|dckr_pat_|glsa_|nfp_|dapi|hvs\.)"
        r"(?=[A-Za-z_-]{0,40}\d)[\w-]{24,}+|(?:SK|key-)[0-9a-f]{32}\b|ATATT3[\w=-]{40,}+"
    ),
    "jwt": r"eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w.-]*+",
}

# What stands for a secret without being one: $VAR, <token>, {{ key }}, ***, your-key-here, a path, a call.
_STAND_IN = r"""(?ix) \$[({]?[a-z_]\w*+(?:[\s:)}].*)? | \$\{\{.* | %\w+% | [<{\[(].* | [*x.…_-]+ | [^a-z0-9]*
    | (?:your|my|the|some|example|dummy|fake|sample)[_-][a-z_-]+ | .*(?:\.\.\.|…)
    | none|null|nil|true|false|yes|no|on|off|required|optional|redacted|changeme|str|string|undefined|unset|empty
    | (?:os\.environ|process\.env|env|settings|config|self|secrets|vars)[.\[(].* | [a-z_][\w.]*+\(.* | (?:~|\.{1,2})/.*
    | /(?:run|etc|var|home|tmp|path|usr)/.*"""


def _any_value(value: str) -> bool:
    return _MARK not in value and not re.fullmatch(_STAND_IN, value)


def _not_a_plain_word(value: str) -> bool:
    """For places where prose fits too, as in "--password option" or "token: expired"."""
    word = value.rstrip(".,;:)!?")
    code = r"[A-Z]?[a-z]{1,18}(?:(?:[-_./]|->|::)[A-Za-z][a-z]*|[A-Z][a-z]{2,})*|[A-Z]{1,18}(?:_[A-Z]+)*|[\d/]{1,9}|-.*"
    return (
        len(word) >= 5 and _any_value(value) and _any_value(word) and not (len(word) < 100 and re.fullmatch(code, word))
    )


def _not_a_number(value: str) -> bool:
    return _any_value(value.rstrip(".,;)")) and not re.fullmatch(r"\d{1,5}\W*", value)


def _not_an_example(value: str) -> bool:
    return _any_value(value) and value.lower() not in ("password", "pass", "passwd", "pwd", "token")


class _Rule(NamedTuple):
    """`pattern` is tried only on text that has one of `cues`, in any case. Most text has none."""

    kind: str
    cues: tuple[str, ...]
    pattern: str
    is_secret: Callable[[str], bool] = bool


_NAME_CUES = ("pass", "pwd", "secret", "token", "credential", "key")
_FLAG = rf"(?i)(?<![\w-])--[a-z-]{{0,30}}?{_SECRET_NAME}"
_SAME_COMMAND = r"\b[^\n|;&]{0,300}?"
# With no END line the key was cut short, so the lines of base64 that follow go too.
_BASE64_LINES = r"(?:(?:\s|\\n)++(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/]++=++))*+"
_KEY_BODY = rf"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{{0,40}}-----|{_BASE64_LINES})"
_ANY_PROVIDER = "|".join(f"(?P<{kind.replace('-', '_')}>{pattern})" for kind, pattern in _PROVIDERS.items())
_LONG_WORD = re.compile(r"[\w./+:=-]{15}", re.ASCII)

_RULES = (
    _Rule("private-key", ("private key",), rf"-----BEGIN [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----{_KEY_BODY}"),
    _Rule("private-key", ("private-lines",), rf"Private-Lines: \d{{1,3}}{_BASE64_LINES}"),
    _Rule("ssh-key", (" aaaa",), r"(?:ssh-(?:rsa|dss|ed25519)|ecdsa-sha2-nistp\d{3}) AAAA[A-Za-z0-9+/=]{20,}+"),
    _Rule("", (), rf"(?a)(?:{_START}|(?<=\\n))(?=[\w./+:=-]{{15}})(?:{_ANY_PROVIDER})"),
    _Rule("password", ("://",), r"://[^\s:/@]{0,200}+:(?P<secret>[^\s/]{1,300})@(?=[\w\[$<{])", _not_an_example),
    _Rule("token", ("://",), r"https?://(?P<secret>[A-Za-z0-9_-]{24,}+)@"),
    _Rule(
        "bearer-token",
        ("bearer", "authorization"),
        r"(?i)\b(?:bearer|authorization[\"']?[:=] ?[\"']?(?:basic|token)) ++(?P<secret>[\w.~+/=-]{8,}+)",
        _not_a_plain_word,
    ),
    _Rule(
        "password",
        (" -u", "-user"),
        rf"\b(?:curl|wget){_SAME_COMMAND} (?:-u|-U|--user|--proxy-user)[ =]?[\"']?[^\s:\"']{{0,100}}+:{_VALUE}",
        _not_an_example,
    ),
    _Rule(
        "password", ("mysql", "mariadb"), rf"\b(?:mysql\w{{0,5}}|mariadb){_SAME_COMMAND} -p{_VALUE}", _not_an_example
    ),
    _Rule(
        "password",
        ("sshpass", " login", "redis-cli"),
        rf"\b(?:sshpass -p|(?:docker|podman) login{_SAME_COMMAND} -p|redis-cli{_SAME_COMMAND} -a) ?{_VALUE}",
        _not_an_example,
    ),
    _Rule("password", ("--",), rf"{_FLAG}(?:=| (?=[\"'])){_VALUE}", _not_an_example),
    _Rule("password", ("--",), rf"{_FLAG} {_VALUE}", _not_a_plain_word),
    _Rule("secret", _NAME_CUES, rf"{_SECRET_NAME.upper()}={_VALUE}", _not_a_number),
    _Rule("secret", ("_key=", "_salt="), rf"(?:_KEY|_SALT)={_VALUE}", _not_a_plain_word),
    _Rule("password", ("pass",), rf"(?i)pass(?:word|wd|phrase)(?:=|[\"']? ?[:=] ?(?=[\"'])){_VALUE}", _not_an_example),
    _Rule(
        "secret",
        _NAME_CUES,
        rf"(?i){_SECRET_NAME}[\"']?[ \t]{{0,8}}(?::=?|=>?)[ \t]{{0,8}}{_VALUE}",
        _not_a_plain_word,
    ),
)


def redact(text: str) -> tuple[str, set[str]]:
    """Return the text without its secrets, and their kinds. Doing it again changes nothing."""
    kinds: set[str] = set()
    lowered = text.lower()
    for rule in _RULES:
        if any(map(lowered.__contains__, rule.cues)) if rule.cues else _LONG_WORD.search(text):
            text = re.sub(rule.pattern, functools.partial(_replace, rule, kinds), text)
    return text, kinds


def _replace(rule: _Rule, kinds: set[str], match: re.Match[str]) -> str:
    group = "secret" if "secret" in match.re.groupindex else 0
    start, end = match.span(group)
    if match.string[start] in "\"'":
        start, end = start + 1, end - 1
    if not rule.is_secret(match.string[start:end]):
        return match.group()
    kind = rule.kind or str(match.lastgroup).replace("_", "-")
    kinds.add(kind)
    return f"{match.string[match.start() : start]}{_MARK}{kind}]{match.string[end : match.end()]}"
