"""Lemmas of English nouns and verbs, by rule and a short list of exceptions."""

import re
from functools import lru_cache
from typing import Literal

from etcap_metrics.graph import lexicon

Form = Literal["base", "s", "ing", "ed", "past"]  # "ed" may be a participle; "past" is not
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_DROPPED_E = re.compile(r"([^aeiou][aiou][cdkmstz]|[^aeiou]i[nr]|[vcuz]|[bdgptk]l|[adr]g)$")


@lru_cache(maxsize=65536)
def singular(noun: str) -> str:
    """The singular of a noun. Only a compound's head changes: "toy buses", "chests of drawers"."""
    noun, of, rest = noun.partition(" of ")
    front, space, word = noun.rpartition(" ")
    if word in lexicon.SINGULARS:
        word = lexicon.SINGULARS[word]
    elif word in lexicon.NOT_PLURAL or len(word) < 3 or word.endswith(("ss", "us", "is")):
        pass
    elif word.endswith("ies") and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith(("sses", "shes", "ches", "xes")):
        word = word[:-2]
    else:
        word = word.removesuffix("s")
    return front + space + word + of + rest


def _inflections(verb: str) -> dict[str, Form]:
    stem = verb + verb[-1] if _SHORT_SYLLABLE.fullmatch(verb) else verb
    third = verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")
    past = stem.removesuffix("e") + "ed"
    if verb.endswith("y") and verb[-2] not in "aeiou":
        third, past = verb[:-1] + "ies", verb[:-1] + "ied"
    if verb.endswith("ie"):
        stem = verb[:-2] + "y"
    elif not verb.endswith("ee"):
        stem = stem.removesuffix("e")
    return {verb: "base", third: "s", stem + "ing": "ing", past: "ed"}


_KNOWN: dict[str, tuple[str, Form]] = {
    word: (verb, form)
    for verb in sorted(lexicon.VERBS | lexicon.NOUN_VERBS)
    for word, form in _inflections(verb).items()
}
_KNOWN.update({word: (verb, "ed") for word, verb in lexicon.PARTICIPLES.items()})
_KNOWN.update({word: (verb, "past") for word, verb in lexicon.PAST_TENSES.items()})


@lru_cache(maxsize=65536)
def as_verb(word: str) -> tuple[str, Form] | None:
    """The lemma and form that a word has if it is a verb, or None if it cannot be one."""
    if word in lexicon.NOUNS:
        return None
    if word in _KNOWN:
        return _KNOWN[word]
    if len(word) < 5 or not word.endswith(("ing", "ed")):
        return None
    form: Form = "ing" if word.endswith("ing") else "ed"
    stem = word.removesuffix(form)
    if stem[-1] == stem[-2] and stem[-1] not in "lsfz":
        stem = stem[:-1]
    elif form == "ed" and stem.endswith("i"):
        stem = stem[:-1] + "y"
    elif _DROPPED_E.search(stem):
        stem += "e"
    return stem, form
