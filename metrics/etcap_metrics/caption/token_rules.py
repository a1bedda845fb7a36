"""The token shapes of the Penn Treebank convention, as pycocoevalcap's tokeniser applies it.

At each place the longest match wins, and the earlier rule breaks a tie. Where a rule has a group named
`token`, the rest of its match is context: it counts towards the length but is not consumed.
"""

import re

_NUMERALS = r"\u00b2\u00b3\u00b9\u00bc-\u00be\u2070-\u2089\u2150-\u218f\u2460-\u24ff\u2776-\u2793"
_ALNUM = rf"[^\W_{_NUMERALS}\U00010000-\U0010ffff]"
_PLAIN_LETTER = rf"[^\W\d_{_NUMERALS}\U00010000-\U0010ffff]"
_MARKS = (
    r"\u00ad\u02c2-\u036f\u0483-\u0487\u0591-\u05bd\u064b-\u065e"
    r"\u0900-\u0903\u093c\u093e-\u094e\u0e31-\u0e3a\u0e47-\u0e4e"
)
_LETTER = rf"(?:{_PLAIN_LETTER}|[{_MARKS}]|&[aeiouAEIOU](?:acute|grave|uml);)"
_WORD = rf"{_LETTER}(?:{_LETTER}|\d)*(?:[.!?]{_LETTER}(?:{_LETTER}|\d)*)*"
_APOSTROPHE = r"(?:['\u0092\u2019]|&apos;)"
_ANY_APOSTROPHE = r"(?:['`\u0091\u0092\u2018\u2019\u201b]|&apos;)"
_CLITIC = rf"{_APOSTROPHE}(?i:[msd]|re|ve|ll)"
_NOT = rf"[nN]{_ANY_APOSTROPHE}[tT]"
_ACRONYM = r"[A-Za-z](?:\.[A-Za-z])+"
_PIECE = rf"(?:[dDoOlL]{_ANY_APOSTROPHE}{_ALNUM})?{_ALNUM}+"
_COMPOUND = rf"{_PIECE}(?:[-_\u058a\u2010\u2011]{_PIECE})*"
_HYPHENATED = rf"[A-Za-z0-9][A-Za-z0-9.,\u00ad]*(?:-(?:{_ACRONYM}\.|[A-Za-z0-9\u00ad]+))+"
_INITIALS = r"[A-Z]+(?:(?:&amp;|[+&])[A-Z]+)+"
_URL_PATH = r"""[^ "<>|()]+[^ "<>|.!?(){},-]"""
_TAG_NAME = r"[A-Za-z][A-Za-z0-9_:.-]*"
_TAG = (
    rf"<(?:[!?][A-Za-z-][^>]*|{_TAG_NAME}(?: {_TAG_NAME}(?: ?= ?(?:'[^']*'|\"[^\"]*\"))?)* ?/? ?"
    rf"|/{_TAG_NAME} ?)>"
)

# These keep their full stop, and may end a sentence.
_FINAL_ABBREVIATIONS = (
    "(?i:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thu|thurs|fri|ala|ariz|calif|colo|conn"
    "|ct|dak|fla|ga|ind|kans?|ky|md|mich|minn|mo|mont|neb|nev|okla|penn|tenn|va|vt|wisc?|wyo|inc|cos?|corp"
    r"|pp?t[ye]s?|ltd|plc|rt|bancorp|bhd|assn|univ|intl|sys|tel|est|ext|sq|jr|sr|bros|(?:ed|ph)\.d|blvd|rd"
    "|esq|etc|al|seq|bldg)|A(?i:z|rk)|D(?i:el)|I(?i:ll)|L[aA]|M(?i:[ai]ss)|O(?i:re)|P[aA]|T(?i:ex)|W(?i:ash)"
)
# These keep their full stop, and lead on to a name.
_LEADING_ABBREVIATIONS = (
    "(?i:mrs?|ms|drs?|profs?|sens?|reps?|attys?|lt|col|gen|messrs|govs?|adm|rev|maj|sgt|cpl|pvt|mt|capt|ste?"
    r"|ave|pres|lieut|hon|brig|co?mdr|pfc|spc|supts?|det|mme|mlle|vs|alex|wm|jos|cie|a\.k\.a|cf|treas|invt"
    "|elec|natl|m[ft]g|dept|ph|ft|asst|assoc|ens|insp|adj|adv|sfc|msgr)"
)
# These keep their full stop only before a number.
_COUNTING_ABBREVIATIONS = "(?i:ca|figs?|prop|nos?|art|pp|op)"
_SENTENCE_OPENERS = (
    "(?=[A-Z])(?i:a|about|according|additionally|after|an|as|at|but|earlier|he|her|here|however|if|in|it|last"
    r"|many|more|mr\.|ms\.|now|once|one|other|our|she|since|so|some|such|that|the|their|then|there|these|they"
    "|this|we|what|when|while|yet|you)"
)

_TWO_WORDS_AS_ONE = (
    r"(?i:(?P<token>can(?=not)|gon(?=na)|wan(?=na)|got(?=ta)|lem(?=me)|gim(?=me))(?:not|na|ta|me))"
)

_WORD_RULES = [
    _TWO_WORDS_AS_ONE,
    r"(?P<token>'[tT])(?i:is|was)",
    _TAG,
    rf"(?P<token>{_WORD}){_CLITIC}",
    rf"(?P<token>[A-Za-z\u00ad]*[A-MO-Za-mo-z]\u00ad*){_NOT}",
    _WORD,
    rf"{_APOSTROPHE}(?i:n{_APOSTROPHE}|em|[2-9]0s|till?|cause)",
    r"(?P<token>'[nN])(?: |$)|[\u0092\u2019][nN]",
    rf"(?i:[ldj]|dunkin|somethin|ol){_APOSTROPHE}",
    rf"[A-HJ-XZn]{_ANY_APOSTROPHE}{_PLAIN_LETTER}{{2,}}",
    rf"{_PLAIN_LETTER}+[aeiouyAEIOUY]{_ANY_APOSTROPHE}[aeiouA-Z]{_PLAIN_LETTER}*",
    rf"(?i:cont'd\.?|nor'easter|c'mon|e'er|s'mores|ev'ry|li'l|nat'l|o{_ANY_APOSTROPHE}o)",
    rf"(?P<token>[yY]{_APOSTROPHE}){_PLAIN_LETTER}",
    rf"(?i:https?)://{_URL_PATH}",
    rf"""(?i:www)\.(?:[^ "<>|.!?(){{}},]+\.)+[a-zA-Z]{{2,4}}(?:/{_URL_PATH})?""",
    rf"""(?:[^ "`'<>|.!?(){{}},-_$]+\.)+(?i:com|net|org|edu)(?:/{_URL_PATH})?""",
    r"""<?[a-zA-Z0-9][^ "<>|(){}]*@(?:[^ "<>|(){}.]+\.)*[^ "<>|(){}.]+>?""",
    rf"@[a-zA-Z_][a-zA-Z_0-9]*|#{_LETTER}+",
]
_NUMBER_RULES = [
    r"\d{1,2}[-/]\d{1,2}[-/]\d{2,4}",
    r"[-+]?(?:\d*(?:[.:,\u00ad\u066b\u066c]\d+)+|\d+)",
    r"[\u207a\u207b\u208a\u208b]?(?:[\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+|[\u2080-\u2089]+)",
    r"(?:\d{1,4}[- ])?\d{1,4}(?:\\?/|\u2044)\d{1,4}",
    r"(?:\([0-9]{2,3}\) ?|\+{0,2}(?:[0-9]{2,4}[- ])?[0-9]{2,4}[- ])[0-9]{3,4}[- ]?[0-9]{3,5}",
    r"(?:\+{0,2}[0-9]{2,4}\.)?[0-9]{2,4}\.[0-9]{3,4}\.[0-9]{3,5}",
]
_COMPOUND_RULES = [
    rf"(?i:-[lr][rcs]b-|c\.d\.s|pro-|anti-|s&p-500|s&ls|cap{_APOSTROPHE}n|c{_APOSTROPHE}est|c\+\+|[cf]#)",
    rf"(?P<token>{_APOSTROPHE}[0-9][0-9])(?: |$)",
    r"[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}(?:\\?/[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}){1,2}",
    r"[A-Z]*\$",
    rf"(?P<token>[A-Za-z])\. (?:{_SENTENCE_OPENERS}|{_TAG})(?: |$)",
    rf"(?P<token>(?:{_FINAL_ABBREVIATIONS})\.).{{0,2}}",
    rf"(?:{_ACRONYM}|{_LEADING_ABBREVIATIONS}|[A-Za-z])\.",
    rf"(?P<token>{_COUNTING_ABBREVIATIONS}\.) ?\d",
    *(rf"(?P<token>{shape}\.)[,;:\u3001]" for shape in (_WORD, _HYPHENATED, _COMPOUND, _INITIALS)),
    _HYPHENATED,
    _COMPOUND,
    _INITIALS,
]
_SYMBOL_RULES = [
    r"(?P<token>[<>]?[:;=][-o*']?[()DPdpO\\{@|\[\]])(?:[^A-Za-z0-9]|$)",
    r"[-^x=~<>']_[-^x=~<>']|\([-^x=~<>'][_.]?[-^x=~<>']\)",
    r"&(?:(?i:amp|lt|gt|quot|apos|nbsp|md|mdash|ndash)|#[0-9]+);",
    r"\.{3,5}|(?:\. ){2,4}\.|-+|\*+|(?:\\\*){1,3}|@+|#+|_+|[?!]+|<<|>>|''",
    r"[`\u2018-\u201f\u0091-\u0094\u2039\u203a\u00ab\u00bb]{1,2}",
    # Whatever no rule matches (control characters, emoji, ...) is dropped.
    r"[!-~\u0080\u0096\u0097\u00a1-\u00ac\u00ae-\u00bf\u00d7\u00f7\u060c\u061b\u061f\u0964\u0965\u0e3f"
    r"\u2013-\u2017\u2020-\u2023\u2026\u2030-\u2038\u203b\u203e-\u2042\u2044\u207a-\u207e\u208a-\u208e"
    r"\u20a0\u20a4\u20ac\u2100-\u214f\u2153-\u215e\u2190-\u2bff\u3001\u3002\u3012\u30fb\uff01-\uff0f"
    r"\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65\uffe0\uffe1\uffe5\uffe6]",
]
_CLITIC_RULES = [
    rf"(?P<token>{_CLITIC}|{_NOT})(?:[^A-Za-z]|$)",
    rf"(?P<token>[\u0092\u2019](?i:[msd]|re|ve|ll)|{_NOT})",
]

RULES = [
    re.compile(rule) for rule in _WORD_RULES + _CLITIC_RULES + _NUMBER_RULES + _COMPOUND_RULES + _SYMBOL_RULES
]

# A run of characters between spaces whose tokens may depend on what follows the space.
NEEDS_CONTEXT = re.compile(rf"<|\d\)?$|(?:(?<![A-Za-z])(?:[A-Za-z]|{_COUNTING_ABBREVIATIONS})|^|\W)\.$")
CLITIC = re.compile(f"{_CLITIC}|{_NOT}")

# Most text between spaces is one ordinary word, for which trying every rule would be a waste.
ORDINARY_WORD = re.compile(
    rf"(?!{_TWO_WORDS_AS_ONE}|(?:{_FINAL_ABBREVIATIONS}|{_LEADING_ABBREVIATIONS}|{_COUNTING_ABBREVIATIONS})\.)"
    r"(?P<word>[A-Za-z]{2,64}(?:-[A-Za-z]{1,64})?)(?P<possessive>'s)?[.,]?"
)
