"""Whether a prompt reads as a correction or a lasting rule, by its English wording alone.

Most prompts steer one task ("no, the other file", "don't commit yet"), and those are not worth a memory. A lasting one
says that it holds beyond the task, or that it has been said before. The prompt hook runs this, so it imports only `re`,
and no pattern repeats without a bound on what follows: time grows with the prompt's length and no faster.
"""

import re

# Pasted code, quoted lines and quoted words are someone else's voice.
_PASTED = re.compile(r'```.*?(?:```|\Z)|^>[^\n]*|`[^`\n]{1,200}`|"[^"\n]{1,200}"', re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?]) |\n")

# Where an order can begin: "never push" is one, and "the hook never fires" is a bug report.
_OPENING = (
    r"(?:^(?:[-*] |\d{1,2}[.)] )?|[,;:–—] ?| - )"
    r"(?:(?:no|and|but|so|also|ok|okay|just|please|pls)[,!]? ){0,3}"
)
_HERE = r"(?:this|our) (?:repo|repository|project|codebase|team|monorepo)\b"
# After "always" or "never", these tell what happened and order nothing.
_NO_ORDER = r"(?!(?:mind|been|seen|had|heard|thought|got|get|did|saw|ran|said|the|a|\w{2,20}(?:[^e]ed|[^su]s|ing))\b)\w"

_SAID_BEFORE = re.compile(
    r"\b(?:i|we)(?:'ve| have)? (?:already |just )?(?:told|keep telling|warned) you\b"
    r"|\bi(?:'ve| have)? (?:already (?:said|explained)|said (?:this|that|it) (?:before|already))\b"
    r"|\bi (?:said|asked you) (?:not to|to not|to never|never|don'?t|do not)\b"
    r"|\bdidn'?t i (?:tell you|say)\b"
    r"|\bhow many times (?:do|must|have|did) i (?:have to |need to )?(?:tell|told|say|said|repeat|ask|remind)"
    r"|\bfor the (?:last|third|hundredth|umpteenth) time[,:]"
    r"|\byou (?:keep|kept) (?:on )?(?!going|working)\w{2,20}ing\b"
    r"|\byou(?:'re| are)? (?:did|doing) (?:it|that|this) again\b"
    r"|\byou (?:still (?:did ?n'?o?t|haven'?t)|forgot\b[^,]{0,60} again)\b"
    r"|\bwe (?:already )?(?:said|agreed) (?:in \S{1,30} )?(?:that|to|not to)\b"
)
_AFTER_OPENING = (
    r"(?:going forward|moving forward|in (?:the )?future|next time|as a rule|for future reference)\b"
    rf"|(?:always|never) {_NO_ORDER}"
    r"|(?:don'?t|do not) (?:ever\b|do (?:that|this|it) again)"
    r"|stop (?:doing|using|adding|writing|putting|making|creating|asking|suggesting)\b"
    r"|(?:remember(?: that\b| this\b|[:,])|keep in mind\b|(?:new |house )?rule:)"
    r"|(?:whenever|every time|each time|any ?time) you\b"
    r"|we (?:don'?t|do not|only) (?:use|do|allow|commit|push|mock)\b"
    rf"|(?:we|{_HERE}) uses? [^,]{{1,40}},? not\b"
    r"|i (?:always )?prefer\b[^,]{1,60} over\b"
)
_RULE = re.compile(
    r"\b(?:from now on|from here on|henceforth)\b"
    rf"|{_OPENING}(?:{_AFTER_OPENING})"
    r"|\b(?:going forward|in (?:all )?future sessions)[.!]?$"
    rf"|\b(?:we|you)(?: (?:should|must))? (?:always|never) {_NO_ORDER}"
    rf"|\b(?:must (?:always|never)|(?:sure|remember) to (?:always|never)) {_NO_ORDER}"
    r"|^(?:no|nope|wrong)[,.!]? (?:please )?(?:use \S{1,40},? (?:not|instead of) |(?:don'?t|do not) use (?!the|th[ia]))"
    rf"|\b(?:in|on) {_HERE},? we (?:use|keep|prefer|write|put|name|avoid|follow|only|don'?t|do not)\b"
    r"|\b(?:our|the team'?s?) (?:convention|policy|rule) is\b"
    r"|\bnot how we\b"
)
_PASSING = re.compile(r"\b(?:for now|this time|for this (?:task|one|change|pr|session)|just this once|yet|today)\b")


def is_lasting(prompt: str) -> bool:
    """Whether the user states a rule for the future, or complains of having to repeat one."""
    own = _PASTED.sub("code", prompt).lower().replace("’", "'").replace("**", "")
    return any(_lasts(" ".join(sentence.split())) for sentence in _SENTENCE_END.split(own))


def _lasts(sentence: str) -> bool:
    if _PASSING.search(sentence):
        return False
    if _SAID_BEFORE.search(sentence):
        return True
    return not sentence.endswith("?") and _RULE.search(sentence) is not None
