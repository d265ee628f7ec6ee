"""How much a word says about the subject of a request. Its rarity cannot tell: in a small log, "wait" is rare too."""

import functools

from projections.terms import STOP_TERMS, stems

# Said whatever the subject is: grammar, manners, and telling an agent to act.
_TALK = """
    able above across actual actually add added after again against ago agree ah ahead almost alone along already
    alright always amazing another anymore anyone anything anyway anywhere apparently appear approach aren around ask
    assume away awesome back bad basically because before begin behind believe below best better between big bit both
    bring brought btw bye came can cannot cant care carry certain change cheers clear clearly come completely consider
    continue cool correct couldn couple course create curious current currently day deal decent definitely didnt
    different directly doesnt doing done dont double down due during e each earlier easy eg either else enough entire
    especially etc even ever every everyone everything everywhere exactly excellent explain fair far feel felt few
    figure finally find fine finish first fix follow forget forgot forward found free fully further fyi g gave generally
    get give given go goes gone gonna good got gotta great guess guy had hadn half hand happen happy hard hasn haven
    hear hello hey hi hmm honestly hope however huh idea ideally ie im implement important indeed instead interesting
    isnt itself ive k keep kept kind kinda knew know last late later least leave less lets lgtm like likely little lol
    look lot love made make many matter may maybe mean meant mention might mind mine minute moment more morning most
    mostly much must myself nah necessary need neither never new next nice no nobody nope nor not nothing notice now
    obviously off often oh ok okay once one only onto oops other otherwise ours out over own part per perfect perhaps
    place pls plz point possible possibly pretty previous probably problem proceed proper properly put question quick
    quickly quite rather ready real really reason recent regarding remember rest right said same saw say second see seem
    seen sense several shall shouldn show similar simple simply since slightly small someone something sometimes
    somewhere soon sorry sound start still stop stuff such suggest suppose sure take taken talk tell thank thanks thats
    theres thing think third though thought three through thx till today together told tomorrow too took totally toward
    try turn two u um under understand unfortunately unless until up upon ur use useful usual usually very via wait
    wanna want wasn way weird well went weren whatever whats whenever whether whole whom whose wish within without won
    wonder wont work worry worth wouldn wow wrong y yeah yep yes yesterday yet yours yourself yup
"""
# The routine of any repository. "Commit and push" names no subject, though "commit message" does.
_ROUTINE = """
    address amend apply approve branch check checkout ci clean code comment commit diff feedback file git github issue
    land lib main master merge open pass phase plan pr progress pull push rebase redo repo repository rerun resolve
    resume retry revert review run ship squash src stage stash status step summarise summarize summary task todo undo
    update verify write
"""
# Ordinary in English, or in any program.
_COMMON = """
    absolute abstract accept access accident accurate achieve act action active adjust advice affect afternoon age aim
    allow alternative amount angle annoy answer apart app application appropriate area argument arrive article aspect
    attach attempt attention automatic automatically available average avoid aware balance bare base basic bear become
    behavior behaviour benefit blank block body boss bother bottom break brief broke broken bug build built busy buy
    call calm cancel capable careful case catch cause center chance chat cheap choice choose class clever close cold
    colleague collect combine comfortable command common company compare complete complex complicated concept concern
    conclude condition confirm confuse connect consistent contain content context control conversation convert copy
    corner cost count cover crash crazy critical cross custom cut danger dark data dead debug decide decision deep
    default define delete deliver demand depend describe description design detail detect determine dev develop die
    difference difficult dig dinner direction directory discover discuss display distinct divide document doubt draft
    draw drive drop duplicate eat edit effect effort elegant element empty enable encounter end ensure enter entry equal
    error essential estimate evening event exact examine example excite excuse exist exit expect experience experiment
    express extend extra extract eye face fact factor fail failure fall false familiar family famous fancy fast faster
    fault favor favour feature field fill final fit flat flow focus folder force form format fresh friend front full fun
    function future game gap gather general generate goal grab green group grow guide habit handle head heavy help
    helper hide high hit hold home hour house huge human hurry ignore imagine immediate impact improve include increase
    indicate individual info information initial inline input inside instance intend interest internal interrupt
    introduce investigate involve item job join joke judge jump kill lack language large latest launch layer lazy lead
    learn left letter level life limit line link list listen live load local location logic long loop lose lost loud low
    lunch machine maintain major manage manual mark match measure meet mess message method middle minor miss mistake
    mode model modify module monitor month move multiple name natural near neat night noise normal note number object
    obvious occur odd offer old operation opinion opportunity option order organise organize original output outside
    overall page pain pair paragraph parameter particular past pattern pause pay people perform person phrase pick
    picture piece plain play pleasure plenty polish poor position potential power practice precise prefer prepare
    present press prevent print priority process produce product program project promise propose prove provide pure
    purpose quality quiet raise random range rare raw reach read realise realize recall receive recognize recommend red
    reduce refactor refer reference regret regular relate relevant remain remove rename repeat replace reply report
    request require respond response result return reuse rewrite risk root rough round rule safe save scope script
    search section select send sent sentence separate serious serve service set setting setup shape share shift short
    shorten side sign silly simplify single sit situation size skill skip sleep slow smart smooth solution solve sort
    source space speak spec special specific specify speed spend split spot stand standard state stay stick store story
    strange strict string strong structure stuck stupid style subject success sudden suggestion suit support surprise
    switch system tag teach team tend term terrible test text throw tidy tight time tiny tired tone tool top topic total
    touch tough track treat trick trigger trouble true trust type ugly unclear unit unused urgent user vague valid value
    variable various vary verbose version view visible wake walk warm waste watch weak week weekend wide win wise word
    wording world wrap written year
"""

TALK, ROUTINE, COMMON, SUBJECT = 0.0, 0.2, 0.5, 1.0
_CLASSES = ((_COMMON, COMMON), (_ROUTINE, ROUTINE), (_TALK, TALK))
_BY_WORD = {word: weight for words, weight in _CLASSES for word in words.split()}


@functools.cache
def _by_term() -> dict[str, float]:
    """Where words share a stem, the plainest, which is the shortest, speaks for its inflections."""
    words = sorted(_BY_WORD, key=len, reverse=True)
    return dict(zip(stems(words), map(_BY_WORD.__getitem__, words), strict=True)) | dict.fromkeys(STOP_TERMS, TALK)


def weight(term: str, word: str = "") -> float:
    """`word` is the one that was typed, if it is known: "completion" has the stem of "complete", and names a subject.

    A short number is a count, a line or a version, and a single letter is seldom a name.
    """
    if (term.isdigit() and len(term) < 3) or (len(term) == 1 and term.isascii()):
        return TALK
    for form in (word, word.removesuffix("s")):
        if form in _BY_WORD:
            return _BY_WORD[form]
    return SUBJECT if word.removesuffix("s").endswith(("tion", "ator", "ness")) else _by_term().get(term, SUBJECT)
