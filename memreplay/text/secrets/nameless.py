"""Secrets with no name beside them: known by their own shape, or by their position in a URL, header or command."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memreplay.text.secrets.looks import NOT_A_PASSWORD, UUID, Found, Look, found, is_generated, look, value_at

_PROVIDERS = {
    "aws-key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    "github-token": r"gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_\w{30,}+",
    "gitlab-token": r"gl(?:pat|dt|rt|ptt|cbt|ft|ffct|imt|soat|oas|agent)-[\w-]{20,}+(?:\.[\w-]++)*+",
    "anthropic-key": r"sk-ant-[\w-]{20,}+",
    "openai-key": r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}+|[A-Za-z0-9]{20,}+)",
    "stripe-key": r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9+/]{24,}+",
    "slack-token": r"(?:xox[abceoprs]|xapp)-\d[A-Za-z0-9-]{9,}+|xoxd-[\w/+%=-]{30,}+",
    "webhook": r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/[\w/-]{20,}+"
    r"|[a-z0-9]{1,60}+\.webhook\.office\.com/webhookb2/[\w/@-]{20,}+",
    "google-key": r"AIza[\w-]{35,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+",
    "npm-token": r"npm_[A-Za-z0-9]{36,}+",
    "pypi-token": r"pypi-Ag[\w-]{40,}+",
    "huggingface-token": r"hf_[A-Za-z0-9]{30,}+",
    "sendgrid-key": r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
    "telegram-token": r"(?:bot)?\d{8,10}:AA[\w-]{30,}+",
    "age-key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+",
    "api-key": (
        r"(?:do[opr]_v1_|shp(?:at|ss|ca|pa)_|gsk_|xai-|pplx-|r8_|lin_api_|ntn_|sbp_|dckr_pat_|glsa_|nfp_|dapi|hv[sb]\."
        r"|xkeysib-|sgp_|rubygems_|sntry[us]_|pul-|bk[ua]a_|rnd_|PMA[KT]-|NRAK-|AstraCS:|sha256~|AQ\.Ab8|GR1348941|SWMTKN-1-)"
        r"(?=[A-Za-z_-]{0,40}\d)[\w-]{24,}+|(?:SK|key-)[0-9a-fA-F]{32}\b|ATATT3[\w=-]{40,}+"
        r"|(?:ABSK|eyJrIjoi|EAA[A-Z]|EZ[AT]K)(?=[A-Za-z+/]{0,40}\d)[\w+/-]{50,}+=*+|[a-z0-9]{14}\.atlasv1\.[\w=-]{50,}+"
        r"|pat[A-Za-z0-9]{14}\.[0-9a-f]{64}|A3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}"
    ),
    "jwt": r"eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w.-]*+",
}

_ANY_PROVIDER = "|".join(f"(?P<{kind.replace('-', '_')}>{pattern})" for kind, pattern in _PROVIDERS.items())
_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_LONG_WORD = re.compile(r"(?<![\w./+:=~@%-])[\w./+:=~@%-]{15,}+", re.ASCII)
_COULD_BE_TOKEN = re.compile(
    r"^(?:[^0-9A-Z]*+[0-9A-Z]){4}|(?<![A-Za-z0-9])[A-Za-z0-9]{16}"
)  # as few paths and names are

# Most providers issue a short prefix and a long random body, so one that is not listed is known by that.
_PREFIXED = (
    r"(?:(?<![\w./+\\-])|(?<=\\n))(?P<prefix>(?:[A-Za-z][A-Za-z0-9]{0,11}+[_.-]){1,3})"
    r"(?P<body>[\w+][\w+/-]{15,}+(?:\.[\w+/-]{8,}+)*+)=*+"
)
_OF_A_KEY = r"(?i)(?:^|[_.-])(?:\w{0,5}(?:key|token)|sk|pt|secret|[aops]at|api|live|pw|oauth)[_.-]"
_OF_NO_KEY = r"(?i)(?:^|[_.-])(?:sha\d*|md5|blake\w*|pk|pub|public|id|msg|req|resp|call|toolu|chatcmpl|cs|cache)[_.-]"

# With no END line the key was cut short, so the lines of base64 that follow go too.
_BASE64_LINES = r"(?:(?:\s|\\n)++(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/]++=++))"
_KEY_BODY = rf"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{{0,40}}-----|{_BASE64_LINES}*+)"
_KEYS = (
    ("private-key", "PRIVATE KEY", rf"-----BEGIN [A-Z0-9 ]{{0,30}}PRIVATE KEY(?: BLOCK)?-----{_KEY_BODY}"),
    ("private-key", "Private-Lines", rf"Private-Lines: \d{{1,3}}{_BASE64_LINES}*+"),
    ("ssh-key", " AAAA", r"(?:ssh-(?:rsa|dss|ed25519)|ecdsa-sha2-nistp\d{3}) AAAA[A-Za-z0-9+/=]{20,}+"),
)


class _Position(NamedTuple):
    """Tried only on text that has one of `cues`, in any case. The value is the group `value`, or follows the match.

    `program` must be found earlier in the same command.
    """

    cues: tuple[str, ...]
    pattern: str
    needs: Look = Look.WORDS
    program: str = ""
    kind: str = "password"


_USER = r"""["']?[^\s:"'/]{0,100}+:(?!//)"""
_STRING = r"""(?:"[^"\n]{1,100}+"|'[^'\n]{1,100}+'|\w{1,40}+)"""
_NAME = r"`?[\w.@+-]{1,60}+`?"
_LOG_IN = r"\b(?:(?:log|sign)[ -]?in|creds|credentials|account|connect)(?:to)?(?: [\w.-]{1,40}+){0,4}?"
_LOG_IN_CUES = ("login", "log in", "log-in", "signin", "sign in", "sign-in", "cred", "account", "connect", "user")
_POSITIONS = (
    # The last @ ends a password. Digits and a slash after the colon are a port.
    _Position(
        ("://",),
        r"://[^\s:/@]{0,200}+(?:@[\w.-]{1,80}+)?:"
        r"(?!\d++[/?#]|\$\w+/)(?P<value>[^\s\"']{1,300}?)"
        r"@(?=[\w\[$<{][^\s@/\"']{0,200}+(?!@))",
    ),
    _Position(("://",), r"://(?P<value>[\w-]{12,300}+):?@", Look.GENERATED, kind="token"),
    _Position(("@tcp(", "@unix("), r"(?<=\w):(?P<value>[^\s:]{1,200}?)@(?:tcp|unix)\("),
    _Position(("sqlplus", "jdbc:oracle"), r"(?:sqlplus (?:-\w+ )?|:thin:)\w{1,40}+/(?P<value>[^\s@]{1,200}+)@"),
    _Position(("bearer",), r"(?i)\bbearer(?::? {1,8}+|%20)", Look.CHOSEN, kind="bearer-token"),
    _Position(
        ("authorization",),
        r"""(?i)authorization\\?["'\]]{0,2} ?[:=,] {0,8}+\\?["']?(?:[a-z-]{3,12}+ {1,8}+)?"""
        r"""(?![\w-]{1,20}=["\w])(?=[\w.~+/=-]{8})""",
        Look.CHOSEN,
        kind="bearer-token",
    ),
    _Position((" -", "\t-"), rf"(?<!\S)(?:-[a-zA-Z]{{0,5}}[uU] *+|--(?:proxy-)?user[ =]){_USER}", program="curl|wget"),
    _Position((" -a ",), rf" -a {_USER}", program="https?|xh"),
    _Position(("auth", "--cred"), rf"--(?:basic-)?(?:auth|creds|credentials)[ =]{_USER}"),
    _Position((" -p",), r" -p(?![\d.:]*\d:\d|\s|3306\b)", program=r"mysql\w*|mariadb[\w-]*|7za?|unrar"),
    _Position(("mysql",), r"""["'], ["']-p(?=\w)""", program=r"mysql\w*"),
    _Position(
        (" -p",),
        r" -p ?(?![\d.:]++(?:/\w+)?(?!\S))",
        program=r"mongo(?:sh|dump|restore|export|import)?(?= .*-u)|(?:docker|podman|az|oc|cf|registry) login|sshpass$",
    ),
    _Position((" -p",), r" -p (?![\d.:]++(?:/\w+)?(?!\S))", Look.CHOSEN, r"(?:-u|--user(?:name)?) \S+$"),
    _Position((" -p",), r" -P ?", program=r"sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip|ipmitool"),
    _Position(("redis-cli", "valkey-cli"), r" -a ", program="(?:redis|valkey)-cli"),
    _Position(("ldap",), r" -w ?", program=r"ldap[a-z]+"),
    _Position(("smbclient",), r" -U ?[\w\\/.-]{1,60}+%", program="smbclient"),
    _Position(("ssh-keygen",), r" -[NP] ", program="ssh-keygen"),
    _Position(("chpasswd",), r"""\w:(?P<value>[^\s"':]{1,200}+)["']? ?\| ?(?:sudo )?chpasswd"""),
    _Position(("net user", "add_user", "change_password"), r"(?:net user|ctl (?:add_user|change_password)) \S{1,60}+ "),
    _Position(("auth ", "vault login"), r"(?m)(?:(?:^|> )AUTH|vault login) ", Look.CHOSEN),
    # What comes after a user's name, in a sentence about logging in.
    _Position(
        _LOG_IN_CUES,
        rf"(?i){_LOG_IN}(?:(?::| with| using| as| are| is) (?:{_NAME}(?: / |:(?!//))|[\w.+-]{{1,60}}+@{_NAME} and )"
        rf"| as {_NAME} (?:with |using |\())(?![a-z_]{{1,30}}=)"
        rf"|\b(?:(?:log|sign) ?in|creds|credentials)(?::| with| as| are| is)? {_NAME}/(?![^\s/]*+/)"
        rf"|\buser(?:name)?:? {_NAME},? (?:and )?pass |\buser(?:name)? and password are {_NAME} and "
        rf"|\buse {_NAME}(?: / |[/:])(?=\S{{6,200}}+ to (?:log|sign) ?in)",
        Look.CHOSEN,
    ),
    # With the user named and the word "password" before it, even a plain word that ends the clause is one.
    _Position(
        ("password",),
        rf"(?i)(?:{_LOG_IN} (?:as|with (?:the )?user(?:name)?) {_NAME}|\buser(?:name)?(?:: ?| is ){_NAME}(?=[,;]| and)"
        rf"|\busername {_NAME}(?= and))[,;]? (?:and |with |using )?(?:the )?password(?::| is)? "
        rf"(?!password|(?:{NOT_A_PASSWORD})(?![\w-]))(?=[\w-]{{4,60}}+(?:[.,;](?!\S)|[ \t]*+(?:[\r\n]|\Z)))",
    ),
    _Position(("convertto-securestring",), r"(?i)ConvertTo-SecureString (?:-AsPlainText |-Force |-String ){0,3}+"),
    _Position(
        (" password",),
        r"(?i)(?<![^\s(])(?=[^\s(]{6,200}+ "
        r"(?:as|is(?= the)) (?:(?:the|your|a|its) )?(?:\w{1,12} )?password(?![\w-]| \w))",
        Look.CHOSEN,
    ),
    _Position(("pass:",), r" -pass(?:in|out|word)? pass:"),
    _Position(("htpasswd",), r"htpasswd -(?=\w{0,5}b)(?:\w{0,5}n\w{0,5}|\w{1,6} \S{1,200}+) \S{1,100}+ "),
    _Position(
        ("-stdin", "sudo -s", "--with-token"),
        r"(?:echo(?: -n)?|printf) (?=\S{1,300}+ ?\|[^\n|]{0,200}?(?:-stdin|sudo -S|--with-token))",
    ),
    _Position(("identified ",), r"""(?i)identified (?:with \w{1,40}+ )?by (?=["'])"""),
    _Position(("auth",), rf"""(?:auth ?= ?|BasicAuth|DigestAuth)\({_STRING}, ?(?=["'])"""),
    _Position(("login(", "credential"), rf"""(?:login|Credentials?)\({_STRING}, ?(?=["'])""", Look.CHOSEN),
    _Position((":5432:",), r"(?m):5432:[\w*-]{1,60}+:[\w*-]{1,60}+:"),
    _Position(("akia", "asia"), r"\bA[KS]IA[A-Z0-9]{16}\W{1,5}(?=[\w/+]{40})", Look.GENERATED, kind="aws-key"),
)
_CUES = {cue for position in _POSITIONS for cue in position.cues}
_COMMAND = 300  # characters in which to look for the program


def by_shape(text: str) -> Iterator[Found]:
    for kind, cue, pattern in _KEYS:
        if cue in text:
            yield from (Found(*match.span(), kind) for match in re.finditer(pattern, text))
    for word in _LONG_WORD.finditer(text):
        if _COULD_BE_TOKEN.search(word[0]):
            yield from _tokens(text, *word.span())


def _tokens(text: str, start: int, end: int) -> Iterator[Found]:
    for match in re.compile(rf"(?a){_START}(?:{_ANY_PROVIDER})").finditer(text, start, end):
        if not re.search(r"(?i)x{12}", match[0]):
            yield Found(*match.span(), str(match.lastgroup).replace("_", "-"))
    for match in re.compile(_PREFIXED, re.ASCII).finditer(text, start, end):
        if _is_issued(match["prefix"], match["body"]):
            yield Found(*match.span(), "api-key")


def _is_issued(prefix: str, body: str) -> bool:
    """Ids of objects are made like keys, but shorter, and a name with a hash or a UUID in it is no key."""
    if re.search(_OF_NO_KEY, prefix) or re.search(
        r"(?i)x{12}|(?:^|/)(?-i:[a-z_.-]{3,}|v\d)/|/(?-i:[a-z_.-]{4,})$", body
    ):
        return False
    if "-" in prefix and body.islower() and (prefix.startswith("api-") or body.count("-") > 1):
        return False  # a pod, an image or a branch
    keyed = re.search(_OF_A_KEY, prefix) is not None
    if digest := re.search(f"(?i)[0-9a-f]{{12,}}|{UUID}", body):
        odd_size = digest[0] == body and len(body) > 40 and len(body) not in (56, 64, 96, 128)
        return len(digest[0]) >= 32 and "/" not in body and (keyed or odd_size) and is_generated(body)
    unbroken = re.search("[A-Za-z0-9]{10}", body) is not None  # as a name made of abbreviations is not
    return unbroken and len(body) >= (16 if keyed else 28) and is_generated(body, surely=True)


def by_position(text: str, lowered: str) -> Iterator[Found]:
    cues = set(filter(lowered.__contains__, _CUES))
    for position in (each for each in _POSITIONS if not cues.isdisjoint(each.cues)) if cues else ():
        done = 0
        for match in re.finditer(position.pattern, text):
            if match.start() < done or (position.program and not _runs(position.program, text, match.start())):
                continue
            if match.lastgroup:
                if look(match["value"], quoted=True) >= position.needs:
                    yield Found(*match.span("value"), position.kind)
            elif (value := value_at(text, match.end())) and value.look >= position.needs:
                secret = found(text, value, position.kind)
                done = secret.end
                yield secret


def _runs(program: str, text: str, end: int) -> bool:
    before = re.sub(r"\\\r?\n", " ", text[max(0, end - _COMMAND) : end])
    command = re.split(r"\n|[|;&] |`", before)[-1]
    return re.search(rf"(?<![\w-])(?:{program})(?![\w:-])", command) is not None
