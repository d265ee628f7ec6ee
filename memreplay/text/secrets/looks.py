"""Where a value ends, and how much it looks like a secret."""

import re
from enum import IntEnum
from typing import NamedTuple

MARK = "[REDACTED:"


class Found(NamedTuple):
    start: int
    end: int
    kind: str


class Look(IntEnum):
    """The less a place says about its value, the higher the look that it takes."""

    STAND_IN = 0  # $VAR, <token>, a path, a call
    WORDS = 1  # swordfish
    CHOSEN = 2  # letters with digits or signs, as people make passwords
    GENERATED = 3


class Value(NamedTuple):
    start: int
    end: int
    text: str
    quoted: bool
    look: Look


_JUDGED = 200  # characters of a value
_UNSPACED = "\u0e00-\u0eff\u2e80-\ud7ff\uff00-\uffef"  # scripts whose prose runs into a value with no space between
_QUOTED = (
    r"""(?:[bBrRuUfLN@]|[\w.]{1,30}+\((?=["'][^"'\n]{6,200}+["']\)))?(?:(?P<quote>\\{1,3}["']|&quot;|"{3}|["'`])"""
    r"""(?P<text>(?:(?!(?P=quote))(?:\\.|[^\n]))++)(?P=quote)(?![^\W_]|\[REDACTED:)"""
    r"""|[“‘「](?P<curly>[^“”‘’「」\n]++)[”’」])"""
)
# Up to a space, a closing tag or the next setting of a URL, a list or a connection string.
_BARE = (
    r"""(?:[^\s"'`;&,<\\%“”…]|[;&,](?![\w .-]{1,30}[=:]|[\s&"']|quot;|$)|<(?!/|br)|\\(?![nrt"'\s]|$)|%(?!2[26])|…)"""
)

# A template, a blanked value or an address is no secret, however random the rest of it looks.
_REFERENCE = r"""(?ix) .*(?: \$\{.*\} | \{\{.*\}\} | \#\{.*\} | \{[a-z_]{3}[\w.]*(?:\([^)]*\))?\}
        | \.\.\.(?!\w) | … | x{6} | \*{3} | \[redacted | (?:\\x[0-9a-f]{2}){3} ).*
    | (?: \$[{(][\w\s{(] | \{[{%] | <% | %\(
        | [a-z][a-z0-9+]*:// | (?:arn|vault|env|file|ref|ssm|secretsmanager): ).*"""
_STAND_IN = r"""(?x) \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+(?:[A-Z][a-z]+)*\d?|\d)(?:[\s:/.\[-].*)? | \$env:\w+  # variables
    | %\w+% | (?:%[sdvr]\W*)+ | :[a-z_]+ | ![A-Za-z]+ | <[^>]*>? | \{[^}]*\}? | \[[^]]*\]? | \([^)]*\)?  # blanks
    | --[a-z][a-z\d-]*(?:=.*)? | -[a-z]{1,3} | [a-z]+=[^=,]+,[a-z]+=.*  # options
    | [\W_]+ | \d\*.* | \#[0-9a-fA-F]{6}  # signs, a grammar's repeat, a colour
    | (?:localhost|[\w-]+(?:\.[\w-]+)+):\d{2,5} | [\w.+-]+@[\w-]+\.[a-z.]+  # addresses
    | (?:~|\.{1,2}|[A-Z]:)?[/\\].* | [\w.-]+(?:/[\w.*-]+){2,}  # paths
    | [\w./-]+\.(?:json|ya?ml|toml|txt|pem|key|crt|p12|jks|env|ini|conf|md|py|[jt]sx?|go|rs|rb|sh|java|html)(?::.*)?
    | (?i: (?:your|my|the|some|example|dummy|fake|sample|insert|replace|enter)[_ -][a-z_ -]+ | [a-z_-]+[_-]here | x+
        | none|null|nil|true|false|yes|no|on|off|required|optional|redacted|change[_-]?(?:me|it)|todo|tbd|n/a|undefined
        | unset|empty|hidden|masked|str|string|text|bytes|bool|boolean|int|any|unknown|placeholder|example
        | enabled|disabled|always|never|auto|default|header|cookie|inherit
        | pass(?:word|wd|phrase)?|pwd?|token|secret|(?:api[_-]?)?key )"""
_CODE = r"""(?x) [&*!@]*[A-Za-z_][\w$]*+(?:(?:[?!]?\.|::|->)[A-Za-z_#$][\w$]*+)*+(?:[(\[<{].*|\?\.?)
    | (?:os|process|env|settings|config|self|this|secrets|vars?|args|opts|options|params|data|local|req)(?:\.|->)\D.*"""
_MEMBER = r"[&*!@]*[A-Za-z_][\w$]*+(?:(?:[?!]?\.|::|->)[A-Za-z_#$][\w$]*+)++!?"
# Digits that are part of a term, a version or an amount say nothing of a password.
_TERM = (
    r"(?i)base-?(?:32|58|64)|b64|sha-?\d+|md5|utf-?\d+|oauth ?\d|argon2|pbkdf2|aes-?\d+|rsa-?\d+|[hrep]s(?:256|384|512)"
    r"|ed25519|x\.?509|pkcs#?\d+|rfc-?\d+|iso-?\d+|u?int\d+|float\d+|1password|auth0|win32|ipv[46]|aws4|\d+k_base"
    r"|(?<![a-z0-9])(?:v\d+|[uif](?:8|16|32|64)|s3|ec2|k8s|2fa|e2e|i18n|\d+-?(?:[kmgsdhx]|[kmg]b|ms|th|st|nd|rd"
    r"|(?:min|sec|hour|day|bit|byte|char|digit)[a-z]*))(?![a-z0-9])|^[\^~<>=]*\d+(?:\.\d+)+.*|^\d{4}-\d\d-\d\d.*"
)
SECRET_WORD = r"(?i)pass|pwd?(?![a-z])|secret|token|key|cred|auth"
NOT_A_PASSWORD = (
    r"[a-z]+(?:ed|ing|ion|able|ly)|none|same|see|default|prompt|ask|wrong|invalid|blank|correct|value|unchanged|auth"
)
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"

# For each letter, those that commonly follow it in English: 94% of the pairs in words, 40% of those in random letters.
_FOLLOWERS = (
    "abcdgiklmnprstuvwxy baeilorsuy cacehiklmorstuy dadeilorsu eabcdefgilmnopqrstvwxy faefilorstu gaehilnorsu haeiort "
    "iabcdefglmnoprstvxz keis ladeilopstuy mabdeimopsu nacdefgiklnopstuv oabcdfgiklmnoprstuvw paeiloprstuy qu "
    "racdefgiklmnoprstuvy sacehiklopstuy tacdefhilmnoprstuy uabcefgilmnprst vaeio waeinors xceipt ynpst ze"
)
_PAIRS = [letters[0] + second for letters in _FOLLOWERS.split() for second in letters[1:]]
_USUAL = frozenset(style(pair) for pair in _PAIRS for style in (str.lower, str.upper, str.title))


def value_at(text: str, start: int) -> Value | None:
    """Return the value that begins at `start`, without its quotes or the punctuation after it."""
    if match := re.compile(_QUOTED).match(text, start):
        start, end = match.span("text" if match["quote"] else "curly")
        value = text[start:end][:_JUDGED]
        wrapped = "(" in match.string[match.start() : start]  # SecretStr("…") holds one, and getenv("…") names one
        seems = look(value, quoted=True)
        if wrapped and (seems < Look.CHOSEN or re.fullmatch(r"[A-Z0-9]+(?:_[A-Z0-9]+)+", value)):
            return None
        return None if match["quote"] == "`" and " " in value else Value(start, end, value, True, seems)
    if re.match(r"""["'][^\W_]""", text[start : start + 2]):  # the closing quote was cut off
        start += 1
    if not (match := re.compile(f"{_BARE}{{1,{_JUDGED}}}+").match(text, start)):
        return None
    whole = re.split(f"[{_UNSPACED}]", match[0], maxsplit=1)[0] if not match[0].isascii() else match[0]
    value = whole.rstrip(".,:;?")
    for opener, closer in ("()", "[]", "{}", "<>", "**"):
        if opener == closer or opener not in value:
            value = value.rstrip(".,:;" + closer) if opener != closer else value.removesuffix("**")
    if not value or whole.endswith("..."):
        return None
    return Value(start, start + (_JUDGED if len(whole) == _JUDGED else len(value)), value, False, look(value))


def found(text: str, value: Value, kind: str) -> Found:
    """Only the start of a long value has been read so far."""
    rest = re.compile(f"{_BARE}*+").match(text, value.end) if value.end - value.start == _JUDGED else None
    return Found(value.start, rest.end() if rest and not value.quoted else value.end, kind)


def look(value: str, *, quoted: bool = False) -> Look:
    if MARK[1:] in value or re.fullmatch(_REFERENCE, value):
        return Look.STAND_IN
    if " " in value:
        odd = any(is_generated(word) for word in value.split())
        sentence = value[0].isupper() or value[0] in " ,+" or re.search(SECRET_WORD, value)
        return Look.WORDS if odd or not (sentence or re.fullmatch(_STAND_IN, value)) else Look.STAND_IN
    code = not quoted and re.fullmatch(_CODE, value)
    callee = re.split(r"[(\[<{]", value)[0]
    if code and (value.endswith(("(", "()")) or (len(callee) > 4 and not _is_scrambled(callee, 3, 0.6))):
        return Look.STAND_IN
    if is_generated(value):
        return Look.GENERATED
    rest = re.sub(_TERM, "", value)
    names_one = re.search(SECRET_WORD, rest)
    if len(value) >= 8 and rest.lower() != rest != rest.upper() and _is_scrambled(rest, 5, 0.45) and not names_one:
        return Look.CHOSEN  # whatever bracket or slash it has
    if code or re.fullmatch(_STAND_IN, value) or (not value.isascii() and re.search(f"[{_UNSPACED}]", value)):
        return Look.STAND_IN
    if (not quoted and re.fullmatch(_MEMBER, value)) or (names_one and re.fullmatch(r"[A-Za-z_]+\d?", rest)):
        return Look.WORDS  # or a variable, such as form.pw2 or password2
    mixed = re.search(r"[^\W\d_]", rest) and re.search(r"\d|\w[!@#$%^&*+~]", rest)
    no_word = _is_scrambled(rest, 7, 0.5) or (re.fullmatch("[a-z]{19,}", rest) and not names_one)
    return Look.CHOSEN if len(value) >= 6 and (mixed or no_word) else Look.WORDS


def is_generated(value: str, *, surely: bool = False) -> bool:
    """Whether a machine drew the characters. Words are told from that by their pairs of letters, in any case style."""
    if len(value) < 12 or len(set(value[:_JUDGED])) < 7:
        return False
    if not surely and re.search(rf"(?<![0-9a-fA-F])(?=\d*+[a-fA-F])(?=[a-fA-F]*+\d)[0-9a-fA-F]{{16}}|{UUID}", value):
        return True
    return _is_scrambled(value, 9, 0.45) or _is_scrambled(value, 15, 0.52 if surely else 0.6)


def _is_scrambled(value: str, least: int, share: float) -> bool:
    """Whether it has so many neighbouring letters and digits, numbers aside, and under that share is usual in words."""
    pairs = re.findall(r"(?=([A-Za-z][A-Za-z0-9]|[0-9][A-Za-z]))", value[:_JUDGED])
    return len(pairs) >= least and sum(map(_USUAL.__contains__, pairs)) < share * len(pairs)
