"""Read a sentence's phrases from left to right, and state what they say of which things."""

from etcap_metrics.graph import lexicon
from etcap_metrics.graph.discourse import Discourse, Entity
from etcap_metrics.graph.morphology import as_verb, singular
from etcap_metrics.graph.phrases import Phrase

_END = Phrase("end", "")
_JOINS = ("and", "comma")
_SUPPORTING = lexicon.words("on in on_top_of inside")
_HOLDING = lexicon.words("have hold support contain carry bear")
_PRESENTING = lexicon.words("see show depict find")
_FRAMES = lexicon.words("image picture photo photograph scene view shot")
_OF_FURNITURE = lexicon.words("under edge middle centre center corner end")  # "under it" is not under a mug
_LOOKAHEAD = 40


class SentenceReader:
    """The state of one sentence. A clause has subjects, and may be waiting for a relation's target."""

    def __init__(self, discourse: Discourse, phrases: list[Phrase], categories: frozenset[str]) -> None:
        self.discourse, self.phrases, self.categories = discourse, phrases, categories
        self.index = 0
        self.subjects: list[Entity] = []
        self._start_clause()

    def read(self) -> None:
        while self.index < len(self.phrases):
            phrase = self.phrases[self.index]
            if handler := _HANDLERS.get(phrase.tag):
                handler(self, phrase)
            self.index += 1
        self._start_clause()

    def _start_clause(self) -> None:
        if self.subjects:
            # "Its handle is red" is still about the mug.
            self.discourse.topic = [
                each.owner if each.owner and self._is_partlike(each.noun) else each for each in self.subjects
            ]
        self.subjects = []
        self.main: list[Entity] = []  # the subjects to return to after a relative clause
        self.last: list[Entity] = []  # the latest noun phrase
        self.ground: list[Entity] = []  # what the subjects were last said to be on or in
        self.fronted: list[tuple[str, list[Entity]]] = []  # "On the table is ..."
        self.figure: list[Entity] = []  # the open relation is (figure, verb, preposition, ?)
        self.verb = self.preposition = ""
        self.waiting = self.has_subject = self.has_verb = self.negated = False

    def _at(self, offset: int) -> Phrase:
        index = self.index + offset
        return self.phrases[index] if 0 <= index < len(self.phrases) else _END

    def _open(self, figure: list[Entity], verb: str, preposition: str) -> None:
        self.figure, self.verb, self.preposition, self.waiting = figure, verb, preposition, True

    @property
    def _possessing(self) -> bool:
        return self.preposition == "with" or (not self.preposition and self.verb in _HOLDING)

    def _resolve(self, phrase: Phrase, as_target: bool, owner: Entity | None = None) -> list[Entity]:
        if phrase.tag == "pron":
            if not as_target:
                return self.discourse.pronoun(phrase.text, [], [])
            return self._pronoun_target(phrase.text)
        owners = []
        if phrase.owner is not None and phrase.owner.tag == "pron":
            owners = self.discourse.pronoun(phrase.owner.text, self.subjects, [])
        elif phrase.owner is not None:
            owners = self._resolve(phrase.owner, as_target)
        elif (
            self._at(1).text == "of" and self._at(2).tag == "noun" and singular(phrase.text) in lexicon.PARTS
        ):
            self.index += 2  # "the leg of the table"
            owners = self._resolve(self._at(0), as_target)
        entities = self.discourse.noun(phrase, owners[0] if owners else owner)
        self.discourse.relate(owners, "have", "", entities)
        return entities

    def _pronoun_target(self, pronoun: str) -> list[Entity]:
        nearer = [*self.subjects, *self.ground]
        for subject, _, preposition, target in self.discourse.graph.relations[-1:]:
            parallel = (
                self.has_subject and preposition == self.preposition and subject in self.discourse.topic
            )
            if parallel and preposition in ("on", "in"):  # "A mug is on the table. A bowl is on it too."
                nearer.append(target)
        furniture = not _OF_FURNITURE.isdisjoint(self.preposition.split())
        return self.discourse.pronoun(pronoun, nearer, self.figure, furniture)

    def _noun(self, phrase: Phrase) -> None:
        if not phrase.text and self._at(1).text == "of" and self._at(2).tag == "pron":
            self.index += 2  # "one of them"
        if phrase.text in lexicon.RECIPROCAL:
            self._mutual(self.preposition)
        elif self.waiting or (self._at(-1).tag in _JOINS and self._continues_targets(phrase)):
            self._target(phrase)
        elif self._at(-1).tag == "be" and self.subjects and not self.fronted:
            self._complement(phrase)
        else:
            self._subject(phrase)

    def _subject(self, phrase: Phrase) -> None:
        listed = self._at(-1).tag in _JOINS and self._joins_subjects()
        if self.has_subject and not listed:
            self._start_clause()
        absent = self.negated and phrase.determiner not in lexicon.DEFINITE
        self.last = [] if absent else self._resolve(phrase, as_target=False)
        if phrase.determiner in lexicon.NEGATIVE:
            self.negated = True
        presents = phrase.text in lexicon.ONLOOKERS or phrase.text in _FRAMES or not phrase.text
        if not self.last and presents and self.fronted and phrase.text != "nothing":
            return  # "On the table we see ..."
        self.subjects = [*self.subjects, *self.last]
        self.has_subject = True
        self.verb = self.preposition = ""
        if not self.negated:
            for preposition, targets in self.fronted:
                self.discourse.relate(self.last, "", preposition, targets)

    def _joins_subjects(self) -> bool:
        """Whether the noun phrase after "and" or a comma is one more subject of this clause."""
        if self.has_verb and self._starts_clause(finite_only=True):
            return False
        if self.preposition == "with":
            return self.figure[-1:] == self.subjects[-1:]
        return not self.preposition and not self.verb and self._at(-2).tag in ("noun", "pron", "comma")

    def _continues_targets(self, phrase: Phrase) -> bool:
        """Whether the noun phrase after "and" or a comma is one more target of the open relation."""
        before = self._at(-3) if self._at(-2).tag == "comma" else self._at(-2)
        if not (self.verb or self.preposition) or before.tag not in ("noun", "pron"):
            return False
        if not self.has_subject:
            return self._at(-1).tag == "and"
        if self._possessing and self._is_partlike(before.text):
            if self._is_partlike(phrase.text):
                return not (self.has_verb and self._starts_clause(finite_only=True))
            if self.categories or phrase.determiner:
                return False
        if not self.has_verb and self._starts_clause(finite_only=True):
            return self._at(-1).tag == "and"  # "a man with a hat and a coat is ..."
        return not self._starts_clause(finite_only=self._possessing or self.preposition == "between")

    def _is_partlike(self, noun: str) -> bool:
        unnamed = bool(self.categories) and self.discourse.kind(noun) not in self.categories
        return unnamed or singular(noun) in lexicon.PARTS

    def _starts_clause(self, finite_only: bool) -> bool:
        """Whether the list of noun phrases that starts here is followed by a predicate of its own."""
        offset, closed = 1, self._at(-1).tag == "and" and self._at(-2).tag != "comma"
        while offset < _LOOKAHEAD:
            link, after = self._at(offset), self._at(offset + 1)
            if after.tag != "noun" or not (
                link.text in ("with", "of") or (link.tag in _JOINS and not closed)
            ):
                break
            closed = closed or link.tag == "and"
            offset += 2
        following = self._at(offset)
        if following.tag in ("be", "have") or _is_finite(following):
            return True
        if following.tag == "prep" and self._at(offset + 1).tag in ("noun", "pron"):
            later = self._at(offset + 2)
            if later.tag == "be" or _is_finite(later):
                return True
        return not finite_only and following.tag in ("verb", "prep") and self._at(0).determiner != ""

    def _target(self, phrase: Phrase) -> None:
        self.waiting = False
        if (
            (self.negated or self.preposition == "without")
            and phrase.determiner not in lexicon.DEFINITE
            and (self._possessing or self.preposition in ("without", ""))
        ):
            self.last = []
            return
        if singular(phrase.text) in ("colour", "color"):
            self._describe(self.figure, phrase.modifiers)
            return
        belongs = self._possessing and self.figure and phrase.determiner not in lexicon.DEFINITE
        self.last = self._resolve(phrase, True, self.figure[-1] if belongs else None)
        if phrase.determiner in lexicon.NEGATIVE:
            self.preposition = "without"
        if not self.has_subject:
            self.fronted.append((self.preposition, self.last))
        elif self.preposition == "of":
            self.discourse.relate(self.last, "have", "", self.figure)
        elif not self.negated:
            self.discourse.relate(self.figure, self.verb, self.preposition, self.last)
        if self.preposition in _SUPPORTING:
            self.ground = self.last

    def _complement(self, phrase: Phrase) -> None:
        """ "It is a red mug" describes the subject; "the first object is a mug" introduces something."""
        if not phrase.text or self.discourse.kind(phrase.text) == self.subjects[0].kind:
            self._describe(self.subjects, phrase.modifiers)
        elif (
            not phrase.determiner
            and not phrase.plural
            and self.discourse.kind(phrase.text) not in self.categories
        ):
            self._describe(self.subjects, [*phrase.modifiers, phrase.text])
        elif not self.negated:
            self.subjects = self.last = self._resolve(phrase, as_target=False)

    def _describe(self, entities: list[Entity], attributes: list[str]) -> None:
        if not self.negated:
            for entity in entities:
                entity.describe(attributes)

    def _adjective(self, phrase: Phrase) -> None:
        before = self._at(-1)
        if self._at(1).tag == "prep" and phrase.text in ("visible", "present"):
            return
        material = (
            self.waiting
            and self.preposition in ("of", "from", "in")
            and (self.verb == "make" or phrase.text in lexicon.COLOURS)
        )
        if (
            before.tag == "edge"
            or not self.has_subject
            or (self.waiting and before.tag != "verb" and not material)
        ):
            self._noun(Phrase("noun", phrase.text, phrase.start, phrase.end, modifiers=phrase.modifiers[:-1]))
            return
        self._describe(self.last if before.tag == "noun" else self.subjects, phrase.modifiers)
        self.waiting = False

    def _finite(self) -> None:
        if self.main and self.has_verb:
            self.subjects, self.main = self.main, []
        if self.has_verb and self._at(-1).tag in _JOINS:
            self.negated = False
        self.has_verb = True

    def _be(self, phrase: Phrase) -> None:
        self._finite()
        self.verb = self.preposition = ""
        self.waiting = False

    def _have(self, phrase: Phrase) -> None:
        self._be(phrase)
        if self.has_subject and self._at(1).tag not in ("be", "verb"):
            self._open(self.subjects, "have", "")

    def _verb(self, phrase: Phrase) -> None:
        lemma, form = as_verb(phrase.text) or (phrase.text, "base")
        before, after = self._at(-1), self._at(1)
        figure = self.subjects
        if _is_finite(phrase):
            self._finite()
            figure = self.subjects
        elif (
            before.tag == "noun"
            and (self.preposition == "with" or self.verb)
            and (form == "ed" or lemma in lexicon.POSTURES)
        ):
            figure = self.last  # "a street with cars parked on it"
        self.verb = self.preposition = ""
        self.waiting = False
        if not self.has_subject:
            return
        if lemma in _PRESENTING and after.tag == "noun":
            negated = self.negated
            self.subjects = []
            self._start_clause()
            self.negated = negated
        elif after.tag in ("noun", "pron", "prep", "adj"):
            self._open(figure, lemma, "")
        elif after.tag != "verb" and form in ("ing", "ed") and lemma not in _PRESENTING:
            self._describe(figure, [phrase.text])

    def _preposition(self, phrase: Phrase) -> None:
        preposition = lexicon.USUAL_PREPOSITIONS.get(phrase.text, phrase.text)
        before, after = self._at(-1), self._at(1)
        if preposition in lexicon.MUTUAL:
            self._mutual(lexicon.MUTUAL[preposition])
            return
        dangling = phrase.text in ("nearby", "close by") or (
            phrase.text in lexicon.DANGLING and after.tag not in ("noun", "pron", "adj")
        )
        if not dangling and after.tag not in ("noun", "pron", "adj"):
            if after.tag != "prep":
                self.waiting = False
            return  # a particle: "curled up on", "about to jump"
        if self.has_subject and self._at(-1).tag in _JOINS and self._is_fronted():
            self._start_clause()
        if self.waiting and self.verb and before.tag in ("verb", "prep"):
            self._open(self.figure, self.verb, preposition)
        else:
            self._open(
                self._attachment(preposition, before, Phrase("pron", "it") if dangling else after),
                "",
                preposition,
            )
        if before.tag in _JOINS or before.tag == "break":
            self.negated = False
        if dangling:
            self._target(Phrase("pron", "it"))

    def _is_fronted(self) -> bool:
        """Whether this preposition opens a new clause: "..., and on the floor lies a shoe"."""
        offset = 2 if self._at(1).tag in ("noun", "pron") else 1
        offset += self._at(offset).tag == "comma"
        first, second = self._at(offset), self._at(offset + 1)
        inverted = (first.tag == "be" or _is_finite(first)) and second.tag == "noun"
        return (
            first.tag == "there"
            or inverted
            or (first.tag in ("noun", "pron") and (second.tag == "be" or _is_finite(second)))
        )

    def _attachment(self, preposition: str, before: Phrase, target: Phrase) -> list[Entity]:
        """What a prepositional phrase is about: the subjects, or the noun just before it."""
        if before.tag not in ("noun", "pron") or not self.last:
            return self.subjects
        if preposition in ("of", "with", "without", "full of"):
            floor = self.last[0].head in lexicon.FLOORS
            return self.subjects if floor or before.tag == "pron" else self.last
        if self._possessing:
            if target.tag == "pron" and not self._is_partlike(before.text):
                return self.last  # "a table with a mug on it"
            if target.owner is not None or (
                self.verb in _HOLDING and not self._is_partlike(before.text) and self.categories
            ):
                return self.last
            return self.figure if self.verb != "have" else self.last
        if not self.preposition:
            return self.last if self.fronted else self.subjects
        locates = preposition in _SUPPORTING and singular(target.text) not in lexicon.FLOORS
        return (
            self.last
            if locates and self.last[0].head not in lexicon.FLOORS and before.tag == "noun"
            else self.subjects
        )

    def _place(self, phrase: Phrase) -> None:
        """ "On the table, near the edge": the edge is the table's."""
        if not self.negated:
            self.discourse.relate(self.subjects, "", phrase.text, self.ground)
        self.waiting = False

    def _mutual(self, preposition: str) -> None:
        self.waiting = False
        if not self.negated:
            for position, subject in enumerate(self.subjects[:-1]):
                self.discourse.relate([subject], self.verb, preposition, [self.subjects[position + 1]])

    def _relative(self, phrase: Phrase) -> None:
        if self._at(-1).tag == "prep":  # "a table, on which lies a mug"
            preposition, targets = self._at(-1).text, self.last
            self._start_clause()
            self.fronted = [(lexicon.USUAL_PREPOSITIONS.get(preposition, preposition), targets)]
        elif phrase.text == "whose":
            self._open(self.last, "have", "")
        elif self.last and self.has_subject:
            part = self._possessing and self._is_partlike(
                self._at(-2 if self._at(-1).tag == "comma" else -1).text
            )
            self.main, self.subjects = self.subjects, self.figure if part else self.last
            self.has_verb = False

    def _not(self, phrase: Phrase) -> None:
        self.negated = True

    def _break(self, phrase: Phrase) -> None:
        if phrase.text == "but" and self._at(1).tag in ("prep", "verb", "adj", "not"):
            self.negated = False
        elif self.has_subject:
            self._start_clause()


def _is_finite(phrase: Phrase) -> bool:
    verb = as_verb(phrase.text) if phrase.tag == "verb" else None
    return verb is not None and verb[1] in ("base", "s")


_HANDLERS = {
    "noun": SentenceReader._noun,
    "pron": SentenceReader._noun,
    "adj": SentenceReader._adjective,
    "be": SentenceReader._be,
    "have": SentenceReader._have,
    "verb": SentenceReader._verb,
    "prep": SentenceReader._preposition,
    "place": SentenceReader._place,
    "rel": SentenceReader._relative,
    "not": SentenceReader._not,
    "break": SentenceReader._break,
    "there": SentenceReader._break,
}
