"""Secrets that their own shape gives away, wherever they stand."""

import re
from collections.abc import Iterator

from memreplay.values.secrets.looks import Found, is_generated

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

_ANY_PROVIDER = "|".join(f"(?P<{kind.replace('-', '_')}>{pattern})" for kind, pattern in _PROVIDERS.items())
_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_LONG_WORD = re.compile(r"(?<![\w./+:=~-])[\w./+:=~-]{15,}+", re.ASCII)

# Most providers issue a short prefix and a long random body, so one that is not listed is known by that.
_PREFIXED = (
    r"(?:(?<![\w./+\\-])|(?<=\\n))(?P<prefix>(?:[A-Za-z][A-Za-z0-9]{0,11}+[_-]){1,3})"
    r"(?P<body>[A-Za-z0-9][\w+-]{29,}+)(?!/)=*+"
)
_NO_KEY = r"(?i)(?:sha\d*|md5|blake\w*|pk|pub|public|id|msg|req|resp|call|toolu|chatcmpl|cs|test)[_-]"

# With no END line the key was cut short, so the lines of base64 that follow go too.
_BASE64_LINES = r"(?:(?:\s|\\n)++(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/]++=++))"
_KEY_BODY = rf"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{{0,40}}-----|{_BASE64_LINES}*+)"
_KEYS = (
    ("private-key", "PRIVATE KEY", rf"-----BEGIN [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----{_KEY_BODY}"),
    ("private-key", "Private-Lines", rf"Private-Lines: \d{{1,3}}{_BASE64_LINES}*+"),
    ("ssh-key", " AAAA", r"(?:ssh-(?:rsa|dss|ed25519)|ecdsa-sha2-nistp\d{3}) AAAA[A-Za-z0-9+/=]{20,}+"),
)


def by_shape(text: str) -> Iterator[Found]:
    for kind, cue, pattern in _KEYS:
        if cue in text:
            yield from (Found(*match.span(), kind) for match in re.finditer(pattern, text))
    for word in _LONG_WORD.finditer(text):
        if re.search(r"[0-9]|[A-Z]{2}|[A-Z].[A-Z]|[a-z]{20}|[A-Za-z]{30}", word[0]):  # else a path or a name
            yield from _tokens(text, *word.span())


def _tokens(text: str, start: int, end: int) -> Iterator[Found]:
    for match in re.compile(rf"(?a){_START}(?:{_ANY_PROVIDER})").finditer(text, start, end):
        if not re.search(r"(?i)x{12}", match[0]):
            yield Found(*match.span(), str(match.lastgroup).replace("_", "-"))
    for match in re.compile(_PREFIXED, re.ASCII).finditer(text, start, end):
        body = match["body"]
        mixed = not (body.islower() or body.isupper())
        if mixed and is_generated(body, surely=True) and not re.match(_NO_KEY, match["prefix"]):
            yield Found(*match.span(), "api-key")
