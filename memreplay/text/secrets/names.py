"""Secrets that have a name beside them. The name, and what ties it to the value, set the look that the value needs."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits
from typing import Literal, NamedTuple

from memreplay.text.secrets.looks import (
    MARK,
    NOT_A_PASSWORD,
    SECRET_WORD,
    UUID,
    Found,
    Look,
    Value,
    found,
    is_generated,
    look,
    value_at,
)

_PASSWORD = (
    "pass(?:word|wd|phrase|code|wort)?|pwd?|psk|kennwort|contraseña|senha|mot de passe|пароль|密码|パスワード|비밀번호"
)
_TOKEN = "secret|token|credentials?|creds|密钥"
_HINT = "key|auth|authorization|salt|pepper|sig|signature|sess(?:ion)?(?:id)?|cookie|pat|pin"
_KEYWORD = re.compile(f"(?:{_PASSWORD}|{_TOKEN}|authorization|signature|{_HINT})s?")

# Words before a keyword: those that make it a secret's name, which may be run into it, and those that rule that out.
_STRONG = {
    "key": "api access account auth app application private priv secret signing encryption master license licence "
    "service admin subscription consumer shared",
    "pass": "db store key require admin root user smtp ftp mysql pg bind master",
    "pw": "db root admin bind user",
    "pwd": "db root admin user",
    "pat": "gh github gitlab azure",
    "auth": "master rediscli redis basic",
}
_PUBLIC = {
    "key": "public pub publishable cache primary foreign sort partition idempotency gpg pgp recv host site object row "
    "routing dedup lock",
    "token": "page next continuation cancellation max min num eos bos pad unk",
}
# Words after a keyword: those that leave it a secret's name, and those that make it the name of something about one.
_SAME = "prod production dev development staging stage test live local ci old new value base b64 64 plain raw confirm"
_ABOUT = (
    "id ids name names file path dir url uri endpoint arn ref type kind length len size count limit ttl field header "
    "env var prefix pattern regex format version fingerprint digest sha checksum commit address label stdin policy"
)

_QUOTE = r"""(?:\\{0,3}["'`]|&quot;|%22)"""
_CLOSE = rf"(?:{_QUOTE}|\[\d*\]|[*\])]|</\w{{1,6}}>){{0,4}}+"
_AFTER_LABEL = r"(?:\*\*(?!\*)|__|</\w{1,6}>)?"
_SPACE = r"[ \t]{0,60}+"
_BREAK = r"[ \t]{0,8}+\r?\n[ \t]{0,40}+"
_LEAD = r"""(?:"?\$\{\w{1,60}+:?[-=]|!!str |&\w{1,40}+ |\(\s{0,60}+(?=["']))?"""
_Tie = Literal["assigned", "space", "loose", "far"]
_TIES: tuple[tuple[_Tie, str], ...] = (
    ("assigned", rf"(?:\??: ?[\w\[\]<>|&.?' ]{{1,40}}?| string) = {_SPACE}"),  # past a type
    (
        "assigned",
        rf"{_CLOSE}{_SPACE}(?::=|=>|<-|(?:\?|\|\|)=|=(?!=)|:-(?=\S)|:(?!:)|：|%3[aAdD](?:%22)?){_AFTER_LABEL}{_SPACE}{_LEAD}",
    ),
    ("assigned", r"""(?:"|(?: [\w:]{1,30}+="[^"]{0,60}+"){0,3})>(?=[^<\n]{1,200}+</)"""),  # an element
    ("assigned", r"</(?:key|t[dh])>\s{0,40}+<(?:string|td)>"),
    ("assigned", rf"{_QUOTE}?[,\s]{{1,40}}+{_QUOTE}?[vV]alue{_QUOTE}? ?[:=] ?"),  # a name and a value as two fields
    ("assigned", r"""" \{[^{}]{0,200}?default {0,20}= """),
    ("space", r"[ \t]{1,60}+(?:--body |--value |-b |\\\r?\n\s{0,60}+)?|\r?\n {0,40}+- "),
    ("space", rf"(?:{_QUOTE}, ?|\()(?=b?{_QUOTE})"),  # the next argument
    ("loose", rf"{_CLOSE} ?(?:[=!]==?|\|\||\?\?|or) ?(?={_QUOTE})"),
    ("loose", rf"{_CLOSE}{_SPACE}\|{_SPACE}"),  # a table's next cell
    (
        "loose",
        rf"{_CLOSE}(?::(?:\*\*| [|>]-?)?| =){_BREAK}(?:\s{{0,2}}```\w{{0,9}}\r?\n)?(?![\w.-]{{1,60}}+(?::| ?=[^=\s]))",
    ),
    (
        "loose",
        rf"{_CLOSE}(?:(?: (?:is|was|now|set|changed|to|ist|es|est)){{1,3}}:? |(?<=')s | [-–—→] | -> |[是为は] ?)",
    ),
    ("loose", rf"{_CLOSE}:(?:\*\*)? `?[\w.@-]{{1,40}}+`? / "),  # after a user's name
    ("far", rf"{_CLOSE} (?:(?i:for|of|on|in|to) [\w .@':/%-]{{1,60}}?|\([\w .-]{{1,30}}\))(?: is|:(?:\*\*)?| =) "),
)
_HEADING = rf"(?m)([|,]) ?(?:{_PASSWORD}|(?:api[ _])?(?:{_TOKEN})|api[ _]key) {{0,60}}+(?=\1|\r?$)"
_REACH = 60  # characters after a name in which a plainly random word counts as its value
_SETTER = r"(?:^|\.)(?:[Ss]et|[Ww]ith)|(?:^|\.)(?:password|secret|token)$"
# Where "token" or "secret" stands alone, words and numbers are the name of one, or of a colour or a ticket.
_BARE_NAME = r"[Tt]oken|[Ss]ecret|[Cc]redentials?|existingSecret"
_SLUG = r"(?i)(?!.*(?:secret|pass|token))[a-z]{1,12}(?:[-_.](?:[a-z]{1,12}\d?|\d{1,4}))+"


class _Name(NamedTuple):
    """`tells` is what the name alone says: "hint" only that a generated value would be a secret."""

    start: int
    end: int
    text: str
    tells: Literal["password", "token", "hint"]


def by_name(text: str, lowered: str) -> Iterator[Found]:
    done = 0
    keyword = None
    for keyword in _KEYWORD.finditer(lowered):
        if keyword.start() >= done and (name := _name(text, keyword)) and (secret := _named(text, name)):
            done = secret.end
            yield secret
    if keyword and "\n" in text:
        yield from _in_columns(text, lowered)


def _in_columns(text: str, lowered: str) -> Iterator[Found]:
    """Find the cells of a Markdown or CSV table that have such a name as their heading."""
    done = 0
    for heading in re.finditer(_HEADING, lowered):
        line = text[max(0, heading.start() - 200) : heading.start() + 1].rpartition("\n")[2]
        if heading.start() < done or (heading[1] == "," and " " in line):
            continue
        cell = re.compile(rf"[^\n]*+\n(?:[^\n{heading[1]}]*+[{heading[1]}]){{{line.count(heading[1])}}} *+")
        done = heading.end()
        while row := cell.match(text, done):
            done = row.end()
            value = value_at(text, done)
            content = value.text.partition(heading[1])[0] if value else ""
            if value and content and look(content) >= Look.CHOSEN:
                yield Found(value.start, value.start + len(content), "secret")
        done = text.find("\n", done) % (len(text) + 1)


def _name(text: str, keyword: re.Match[str]) -> _Name | None:
    word, (start, end) = keyword[0], keyword.span()
    if word[-1] == "s" and text[end - 1] == "S" and text[end - 2].islower():  # tokenSecret
        word, end = word[:-1], end - 1
    after = text[end : end + 1]
    if word.isascii() and after.isascii() and (after.islower() or (after.isupper() and text[end - 1].isupper())):
        return None
    near = text[max(0, start - 60) : start]
    head = near[len(near.rstrip(ascii_letters + digits + "_.-")) :]
    head = head[1:] if head and near.removesuffix(head).endswith("\\") else head  # after a spelt-out \n
    tail = re.compile(r"[\w-]{0,40}+", re.ASCII).match(text, end)
    assert tail
    if near.removesuffix(head).removesuffix(" ").endswith(MARK) or tail[0].startswith("-----"):
        return None
    previous = (_words(head or near[-20:].removesuffix(" ").rpartition(" ")[2]) or [""])[-1]
    run_in = head[-1:].isalpha() and not (head[-1].islower() and text[start].isupper())
    strong = previous in _STRONG.get(word, "").split()
    following = [each for each in _words(tail[0]) if not each.isdigit() and each != "v"]
    if (head or word == "key") and previous in _PUBLIC.get(word, "").split():
        return None
    if (run_in and len(word) <= 4 and not strong) or (following and following[-1] in _ABOUT.split()):
        return None
    tells: Literal["password", "token", "hint"] = "hint"
    if set(following) <= set(_SAME.split()):
        if re.fullmatch(_PASSWORD, word):
            tells = "password"
        elif strong or re.fullmatch(_TOKEN, word):
            tells = "token"
    return _Name(start - len(head), tail.end(), text[start - len(head) : tail.end()], tells)


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[Ss]3|[Bb]64|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)]


def _named(text: str, name: _Name) -> Found | None:
    for tie, pattern in _TIES:
        gap = re.compile(pattern).match(text, name.end)
        value = gap and value_at(text, gap.end())
        if gap and value and value.look and _is_secret(text, name, tie, gap[0], value):
            variable = name.text.isupper() and not value.text.isdigit()
            password = name.text.startswith("--") or (name.tells == "password" and not variable)
            return found(text, value, "password" if password else "secret")
    if name.tells != "hint" and not _is_verb(name):
        line = text[name.end : name.end + _REACH + 30].partition("\n")[0]
        for word in re.finditer(r"(?<![\w./+@#$\\-])[A-Za-z0-9][\w+/-]{19,}", line, re.ASCII):
            mixed = word.start() < _REACH and not (word[0].islower() or word[0].isupper())
            value = value_at(text, name.end + word.start()) if mixed and is_generated(word[0], surely=True) else None
            if value and value.look == Look.GENERATED and not re.match(r"(?i)sha\d+-", word[0]):
                return found(text, value, "secret")
    return None


def _is_verb(name: _Name) -> bool:
    return name.text.lower() == "pass"


def _is_secret(text: str, name: _Name, tie: _Tie, gap: str, value: Value) -> bool:
    before = text[max(0, name.start - 80) : name.start].rpartition("\n")[2]
    if (before.endswith("/") and tie != "assigned") or "arn:aws" in before.rpartition(" ")[2]:
        return False  # part of a path
    if gap == ":" and re.search(r"\b(?:run|yarn|pnpm|rake|task|artisan) (?:[\w-]+:)*\Z|::\Z", before):
        return False  # part of a task's name
    if name.tells == "hint":
        return _bears_out(name, tie, gap, value)
    if _is_verb(name) and ((tie != "assigned" and gap != " is ") or value.text.lower().startswith("test")):
        return False
    if tie == "space" and gap[0] in "\r\n" and not name.text.startswith("--"):
        return False  # the next item of a list is a value only to a flag
    if name.tells == "token" and re.fullmatch(_BARE_NAME, name.text) and re.fullmatch(_SLUG, value.text):
        return False
    in_prose = (tie == "far" and not gap.endswith("): ")) or (
        tie == "space" and name.text.isalpha() and name.text.islower()
    )
    if (in_prose and name.tells == "token") or (gap == "(" and not re.search(_SETTER, name.text)):
        return value.look == Look.GENERATED
    if tie != "assigned" and not value.quoted and re.fullmatch(r"[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|\w+=[^=].*", value.text):
        return False  # another variable
    return value.look > Look.WORDS or _takes_words(name, tie, gap, value, before, text[value.end : value.end + 40])


def _bears_out(name: _Name, tie: _Tie, gap: str, value: Value) -> bool:
    """Whether the value makes a secret of a name that only hints at one."""
    if tie == "assigned" and value.look == Look.CHOSEN and not re.fullmatch(_SLUG, value.text):
        return re.search(r"(?i)(?:passw(?:or)?d|secret|api_?key)_", name.text) is not None  # as in PASSWORD_ADMIN
    tied = tie == "assigned" or gap == " is " or (tie == "space" and not name.text.isalpha() and ":" not in value.text)
    identifier = re.fullmatch(rf"{UUID}|[0-9a-f]{{40}}", value.text)  # of a row or a commit, as likely as not
    return tied and value.look == Look.GENERATED and (not identifier or bool(re.search(r"(?i)\w.?key$", name.text)))


def _takes_words(name: _Name, tie: _Tie, gap: str, value: Value, before: str, after: str) -> bool:
    """Whether neither prose nor code could stand here, so that even a plain word is the secret."""
    password = name.tells == "password" and not _is_verb(name)
    number = r"\d{4,}" if password else r"\d{10,}"  # a shorter one is an amount
    if re.fullmatch(r"[\d.,_/-]+[a-z]{0,2}", value.text) and not re.fullmatch(number, value.text):
        return False
    if value.text.lower() == name.text.lower() or len(value.text) < 4 or tie in ("loose", "far"):
        return False
    names_one = re.search(SECRET_WORD, value.text) and (re.search(r"[_.A-Z]", value.text) or not value.quoted)
    if name.text.startswith("--"):
        more_flags = after.startswith(" -") and password and not names_one
        return name.text != "--secret" and (gap == "=" or value.quoted or more_flags)  # --secret also takes a name
    if tie == "space":
        setting = re.search(r"(?i)(?:^ENV|\blogin \S+|\b(?:with|encrypted|login|(?:user|role) \S+)) $", before)
        sql_or_file = setting and (value.quoted or re.match(r"\s*(?:ENV|machine|default) ", before))
        setter = gap == "(" and not names_one
        return password and bool(sql_or_file or setter or (name.text == "requirepass" and not before))
    if name.text.isupper() and re.match(r"""["'\]]*(?:=|:-| \?=)""", gap) and not (names_one and value.text.isupper()):
        return value.quoted or not (after.startswith((",", ")")) and names_one)
    if value.quoted and re.search(r"(?i)\w.?(?:key|secret)$", name.text) and re.fullmatch("[A-Za-z]{8,}", value.text):
        return not names_one
    if not password or (names_one and not (name.text.isupper() and value.text.islower() and "." not in value.text)):
        return False
    if value.quoted or gap.endswith(">") or "value" in gap:
        return True
    if gap == "=":
        return not after.startswith((",", ")"))
    alone = re.fullmatch(r"[\s-]*", before) and re.match(r"[ \t]*(?:[\r\n#]|$)", after)  # a line of YAML
    plain_word = re.fullmatch(r"[a-z0-9-]+", value.text) and not re.fullmatch(NOT_A_PASSWORD, value.text)
    return bool(alone and plain_word and ":" in gap)
