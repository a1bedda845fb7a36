"""Paragraphs as vision-language models write them: Markdown, labels, measures, denials and summaries."""

import json
import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from etcap_metrics import graph_tuples, ground, grounding_scores

VOCABULARY = json.loads((Path(__file__).parents[2] / "etcap" / "vocabulary.json").read_bytes())
BED = {"objects": [{"category": "bed"}], "relations": []}

LISTS = {
    "1. A blue sofa.\n2. A white bowl.\n3. Two red shoes.": "blue sofa; white bowl; red shoe; red shoe",
    "I see: 1. a blue sofa 2. a white bowl 3. a jar": "blue sofa; white bowl; jar",
    "There are (1) a sofa, (2) a bowl and (3) a jar.": "sofa; bowl; jar",
    "Items: • Blue sofa • White bowl": "blue sofa; white bowl",
    "Seen. - **Sofa:** A blue sofa - **Bowl:** A white bowl": "blue sofa; white bowl",
    "blue sofa\nwhite bowl\nwhite bowl": "blue sofa; white bowl; white bowl",
    "```\nsofa\nbowl\n```": "sofa; bowl",
    "    Blue sofa\n    White bowl": "blue sofa; white bowl",
    "- Sofa\n          - Bowl\n- Jar": "sofa; bowl; jar",
    "It stands by a very long white coffee\ntable and a green\nbowl.": "white table; green bowl",
    "A _white_ bowl, a **dark** blue [jar](old/mug.png) and a <b>cap</b>.": "white bowl; blue jar; cap",
    "jar (red), jar (blue); cap on a bed; cap": "red jar; blue jar; cap; bed; cap",
    '[{"name": "jar", "color": "red"}, {"name": "jar", "color": "blue"}]': "red jar; blue jar",
    "| Jar | red |\n|---|---|\n| Cap | blue |": "red jar; blue cap",
    "| Feature | Jar | Cap |\n|-|-|-|\n| **Color** | red | blue |\n| Count | 1 | 2 |": "red jar; blue cap; blue cap",
    "| Property | Value |\n|-|-|\n| Name | Jar |\n| Colour | red |": "red jar",
    "| # | Name | Colour |\n|-|-|-|\n| Object 1 | Jar | red |": "red jar",
    "| Object | Under |\n|-|-|\n| Place mat | bowl |": "place mat; bowl",
    "| Place mat | red |\n|-|-|\n| Cap | blue |": "red place mat; blue cap",
    "| Jar | red colour |\n|-|-|\n| Cap | blue |": "red jar; blue cap",
    "| Place mat | on the sofa |\n|-|-|\n| Cap | on the sofa |": "place mat; sofa; cap",
    "| Detected object | Main colour |\n|-|-|\n| Cap | blue |": "blue cap",
    "## Components/Tools\n- Jar": "jar",
    "- Chair x3\n- Bowl (2)\n- 2x jar": "chair; chair; chair; bowl; bowl; jar; jar",
    "A sofa (1), a bowl (2) and a jar (3).": "sofa; bowl; jar",
    "First, a sofa. Second, a bowl. Third: a jar.": "sofa; bowl; jar",
    "There are two things. The first is a bowl and the second is a jar.": "bowl; jar",
    "The first jar is big. The 2nd jar is big. The third jar is red. The first jar is blue.": "blue jar; jar; red jar",
}
LABELS = {
    "**Jar:** A green jar. **Jar:** A green jar.": "green jar; green jar",
    "- **Cup**: A white mug next to a blue mug.": "white mug; blue mug",
    "- **Jar** A green jar\n- **Bowl.** A red bowl": "green jar; red bowl",
    "- Jar \u2013 green, glass\n- Bowl (red) - chipped": "green jar; red bowl",
    "- Sofa: Dark blue, velvety material.\n- Jar: It is green.": "blue sofa; green jar",
    "- **Chairs:** Three white chairs": "white chair; white chair; white chair",
    "- **Jars:** A green jar and a red jar": "green jar; red jar",
    "- **Jars:** A green jar": "green jar",
    "- **Two jars:** a green jar and a red one": "green jar; red jar",
    "There are two jars: a green jar and a red jar.": "green jar; red jar",
    "There is a jar: a green jar with a lid.": "green jar",
    "Three chairs: two black and one white.": "black chair; black chair; white chair",
    "There are three chairs. Two are black.": "black chair; black chair; chair",
    "Two red jars and a blue one.": "red jar; red jar; blue jar",
    "Electronics:\n- Keyboard\n- Keyboard": "computer keyboard; computer keyboard",
    "Chairs: 3\nJars: 0\nBowl: 1": "chair; chair; chair; bowl",
    "Jar 1: green\nJar 2: red\nJar #3: blue": "green jar; red jar; blue jar",
    "Item 1: a green jar\nItem 2: a green jar": "green jar; green jar",
    "- **Sofa and Pillow:** A red pillow lies on a blue sofa.": "blue sofa; red pillow",
    "- **Computer:** A grey laptop\n- **Drink:** A green bottle": "grey laptop; green bottle",
    "- **Lamp:** A desk lamp\n- **Dog:** brown": "lamp; brown dog",
    "- Monitor: Black screen, switched off\n- Walls: orange": "display",
    "- Laptop\n  - Colour: grey\n  - Keyboard: black\n  - Size: 13": "grey laptop",
    "Object: jar, colour: green\nObject: bowl\nColour: red": "green jar; red bowl",
    "- Green jar\n- Bowl: small\n- Colours: green, orange": "green jar; bowl",
    "## Key Features\n### 1. Jar\nA green jar stands here.\n### 2. Bowl\nRed.": "green jar; red bowl",
    "1. **Jar**\n\nA green jar stands here.\n\n2. **Bowl**\nA red bowl.": "green jar; red bowl",
    "Jar\nA green jar stands here.\n\nBowl\nA red bowl is empty.": "green jar; red bowl",
    "Jar\n\nA green jar stands here.\n\nSummary\n\nThere is a jar.": "green jar",
    "1. Jar\n\nA green jar stands here.\n\n2. Bowl\n\nA red bowl is empty.": "green jar; red bowl",
    "Objects\n- Jar\n- Cap\nDetails\n- Jar: red": "red jar; cap",
    "# A Jar on a Sofa\n\n- **Jar:** a green jar\n- **Sofa:** a blue sofa": "green jar; blue sofa",
    "- **Jar:** A green jar on a blue sofa.\n- **Sofa:** A blue sofa holds a jar.": "green jar; blue sofa",
    "| # | Colour | Item | Qty | Height |\n|-|-|-|-|-|\n|1|red|Jar|2|30|\n|2||Cap|0||": "red jar; red jar",
}
MEASURES = [
    "a 330 ml jar", "a 330ml jar", "a 1.5-litre jar", "a two litre jar", "a 12 fl oz jar", "a jar (750 mL)",
    'a 9" jar', "a 9 in jar", "a 1/2 gallon jar", "a jar of 1,000 g", "a jar, about 20 cm tall", "a 3 piece jar",
    "a jar, 10 x 20 cm", "a jar that is two feet high", "a jar that is 20-30 centimeters wide", "a $15 jar",
    "a jar that is 75% full", "a jar tilted by 45°", "a jar at 3 o'clock", "a jar at 10:30",
    "a jar [120, 40, 200, 310]", "a jar at (0.2, 0.5)", "a jar, 0.93", "a jar that shows 12", "a jar from 1999",
    "one 2 kg jar", "a size 10 jar",
    "a jar that reads 47 81", "a jar in a bounding box", "a Mason 500 jar", "the 3 piece jar", "one or two jars",
]  # fmt: skip
DENIALS = [
    "Chairs are not visible.", "A chair isn't present.", "Chairs and lamps are absent.", "A chair can't be seen.",
    "People cannot be seen here.", "A lamp is nowhere to be seen.", "Chairs do not appear in the picture.",
    "A chair is missing.", "The room is missing a chair.", "The chair is not in the image.",
    "There is no trace of a chair, a lamp or a dog.", "There are no signs of people or of pets.",
    "Neither a dog nor a cat is here.",
    "There is neither a chair nor any lamp.", "No chair is seen, nor is there a lamp.",
    "No furniture such as a chair and a desk is here.", "No other things (e.g., chairs, lamps) are here.",
    "No other items are visible, like chairs or lamps.", "The room lacks a chair and a lamp.",
    "It is devoid of people.", "Note the absence of chairs.", "I do not see any chairs, lamps, or people.",
    "There does not appear to be a chair.",
    "I am unable to find a chair.", "The image does not include a chair or a dog.",
    "There is not a single chair.", "There is nothing like a chair.", "No chairs, lamps, and people.",
    "It is glass rather than a bottle.", "**People:** None", "- Chair: not visible\n- Dog: no",
    "- **People:** There are no people.", "- Chair\n  - Visible: no", "Not visible:\n- chair\n- lamp",
    "**Missing items:** a chair, a lamp", "There is no sign of:\n1. a chair\n2. a lamp",
    "The scene does not contain:\n- a chair\n- a lamp",
]  # fmt: skip
NO_DENIALS = {
    "There are no chairs, only a jar.": "jar",
    "There is no chair, and jars stand on the floor.": "jar; jar",
    "There is nothing but a jar. No objects other than a cap are here.": "jar; cap",
    "A table with no drawers and a red jar.": "table; red jar",
    "There is not only a jar but also a cap.": "jar; cap",
    "A jar is not fully visible. A cap is not visible from here.": "jar; cap",
    "A jar stands here. The jar is not visible in the picture.": "jar",
    "A jar is not visible in the first view.": "jar",
    "A jar is not visible, but lies under a bed.": "jar; bed",
    "A chair is missing a leg. A jar with a missing lid is not next to a cap.": "chair; jar; cap",
    "The jar does not appear to be red.": "jar",
    "- Jar: no lid\n- Cap\n  - Colour: not visible": "jar; cap",
    "Not visible:\n- chair\n\nVisible:\n- jar": "jar",
    "A jar is close to the camera, and a cap is facing the camera.": "jar; cap",
    "Perhaps a jar or a bowl.": "jar; bowl",
}
SUMMARIES = {
    "A red jar is on a sofa. In summary, there is a sofa with a jar.": "red jar; sofa",
    "A red jar and a blue jar. Overall, there are two jars and a cap.": "red jar; blue jar; cap",
    "A red jar. In total there are three jars.": "red jar; jar; jar",
    "The image shows a bed and two jars. A bed holds a red jar and a green jar.": "bed; red jar; green jar",
    "A bed and some jars.\n\n- Blue bed\n- Three jars\n\nA bed and jars fill it.": "blue bed; jar; jar; jar",
    "## Objects\n- Jar: red\n- Cap\n## Details\n- Jar: small\n- Cap: blue": "red jar; blue cap",
    "View 1: a red jar.\nView 2: a red jar and a cap.": "red jar; cap",
    "A red jar. Overall, there is a blue jar.": "red jar; blue jar",
    "A jar is on a sofa. Overall, a jar is on the floor.": "jar; sofa; jar",
    "The image shows a jar. There is also a jar. Another jar is here.": "jar; jar; jar",
    "A red jar.\n\nA red jar.": "red jar; red jar",
    "## Kitchen\n- Red jar\n## Bedroom\n- Red jar": "red jar; red jar",
}
PLACES = {
    "On the sofa are:\n- a jar\n- a cap\nOn the floor:\n- a shoe": "jar on sofa; cap on sofa; shoe on floor",
    "A sofa holds:\n1. Jar\n2. Cap": "jar held sofa; cap held sofa",
    "A basket contains the following items:\n\nJar\nCap": "jar in basket; cap in basket",
    "### Objects under the bed\n- **Jar:** green\n\n### Others\n- Cap": "jar under bed",
    "- Sofa\n  - On it:\n    - Jar\n  - Next to the bed\n- Cap": "jar on sofa; sofa next_to bed",
    "- **Jar:** Sits on the sofa.\n- **Sofa:** Contains a cap": "jar on sofa; cap in sofa",
    "- **Sofa:** On the floor by a bed stands a sofa.": "sofa on floor; sofa near bed",
    "1. **Red Jar** - Located on the sofa.\n2. **Bowl** - white, left of the jar": "jar on sofa",
    "Thing | On\n--- | ---\nJar | sofa\nSofa | floor": "jar on sofa; sofa on floor",
    "A jar is 2 m away from a cap. A mug is by two caps.": "jar far_from cap; mug near cap; mug near cap",
    "A mug is next to two caps.": "mug next_to cap; mug next_to cap",
}


def objects(paragraph):
    return "; ".join(
        " ".join([*each.colours, each.category]) for each in ground(paragraph, BED, VOCABULARY)[0]
    )


@pytest.mark.parametrize(("paragraph", "expected"), (LISTS | LABELS | NO_DENIALS | SUMMARIES).items())
def test_objects(paragraph, expected):
    assert objects(paragraph) == expected


@pytest.mark.parametrize("phrase", MEASURES)
def test_a_measure_is_no_count(phrase):
    assert objects(f"There are two caps and {phrase}.") == "cap; cap; jar"


def test_a_count_survives_a_measure_and_a_name_keeps_its_own():
    assert objects("Two 500 ml jars.") == "jar; jar"
    assert objects("Twenty-two caps and two dozen jars.") == "; ".join(["cap"] * 22 + ["jar"] * 24)
    names = {"battery": ["9 volt battery"], "cell": ["battery"]}
    own = {"categories": {key: {"names": names[key], "small": True} for key in names}, "colours": {}}
    facts = {"objects": [{"category": "battery"}], "relations": []}
    text = "A 9 volt battery."
    assert [text[each.start : each.end] for each in ground(text, facts, own).mentions] == ["9 volt battery"]


@pytest.mark.parametrize("denial", DENIALS)
def test_what_is_denied_is_not_claimed(denial):
    assert objects(f"The jar is green.\n\n{denial}\n\nThere is a cap.") == "green jar; cap"


@pytest.mark.parametrize(("paragraph", "expected"), PLACES.items())
def test_places(paragraph, expected):
    mentions, statements = ground(paragraph, BED, VOCABULARY)
    names = [*(each.category for each in mentions), "floor"]
    assert (
        "; ".join(f"{names[each.subject]} {each.predicate} {names[each.target]}" for each in statements)
        == expected
    )


def test_a_noun_refers_back_over_hundreds_of_objects():
    filler = "There is a jar. There is a cap. " * 250
    mentions = ground(
        f"A piano. A red jar. {filler} The piano is black. The red jar is big.", BED, VOCABULARY
    )[0]
    assert (len(mentions), mentions[0].colours, len(mentions[1].later_spans)) == (502, ("black",), 1)
    listed = ground(", ".join(["a jar"] * 200) + " are on the floor.", BED, VOCABULARY)
    assert len(listed.statements) == 200


def listed(marker, entry):
    def write(things):
        return "\n".join(marker(place) + entry(*thing) for place, thing in enumerate(things, 1))

    return write


def as_table(things):
    rows = (
        f"| {n} | **{name.title()}** | {colour} | On the {on} |"
        for n, (colour, name, on) in enumerate(things, 1)
    )
    return "\n".join(["| No. | Object | Colour | Position |", "|---|:--|---|---|", *rows])


def as_columns(things, numbered=False):
    rows = [
        ["Name" if numbered else "", *(name.title() for _, name, _ in things)],
        ["Colour", *(colour for colour, _, _ in things)],
        ["Position", *(f"On the {on}" for _, _, on in things)],
    ]
    if numbered:
        rows.insert(0, ["Attribute", *(f"Object {n + 1}" for n in range(len(things)))])
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def by_place(things):
    places = dict.fromkeys(on for _, _, on in things)
    return "\n".join(
        f"On the {place}:" + "".join(f"\n- {colour} {name}" for colour, name, on in things if on == place)
        for place in places
    )


def as_prose(things):
    return " ".join(f"A {colour} {name} is on the {on}." for colour, name, on in things)


MARKERS = [
    *(
        lambda place, sign=sign: sign
        for sign in ("", "- ", "* ", "+ ", "• ", "•", "\u2013 ", "✅ ", "> ", "  * ", "\n")
    ),
    lambda place: f"{place}. ",
    lambda place: f"{place}) ",
    lambda place: f"({place}) ",
    lambda place: f"{'abcdefgh'[place]}) ",
    lambda place: f"Object {place}: ",
]
ENTRIES = [
    lambda colour, name, on: f"A {colour} {name} is on the {on}.",
    lambda colour, name, on: f"{colour.title()} {name} on the {on}",
    lambda colour, name, on: f"**{name.title()}:** A {colour} {name} is on the {on}.",
    lambda colour, name, on: f"**{name.title()}**: {colour.title()}, on the {on}",
    lambda colour, name, on: f"**{colour} {name}** - placed on the {on}.",
    lambda colour, name, on: f"{name.title()} ({colour}) \u2014 on the {on}",
    lambda colour, name, on: f"{name.title()}: It is {colour}. It stands on the {on}.",
]
FORMATS = [
    *(listed(marker, entry) for marker in MARKERS for entry in ENTRIES),
    listed(
        lambda n: f"### {n}. ", lambda colour, name, on: f"{name.title()}\nA {colour} {name} on the {on}."
    ),
    listed(
        lambda n: f"{n}. ",
        lambda colour, name, on: f"**{name}**\n  - Color: {colour}\n  - Place: on the {on}",
    ),
    lambda things: listed(MARKERS[11], ENTRIES[2])(things).replace("\n", " "),
    lambda things: listed(MARKERS[4], ENTRIES[1])(things).replace("\n", "\r\n"),
    lambda things: textwrap.fill(as_prose(things), 40),
    as_table,
    as_columns,
    lambda things: as_columns(things, numbered=True),
    by_place,
]
COLOURS = st.sampled_from(["red", "blue", "white", "orange"])
SMALL = st.sampled_from(["mug", "laptop", "toy car", "can", "remote control", "monitor"])
THINGS = st.lists(st.tuples(COLOURS, SMALL, st.sampled_from(["sofa", "floor"])), min_size=1, max_size=5)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(THINGS, THINGS)
def test_every_format_of_the_same_facts_scores_the_same(true, mistaken):
    category = {"toy car": "car", "monitor": "display"}
    sofa = ("grey", "sofa", "floor")
    facts = {
        "objects": [
            {"category": category.get(name, name), "colour": colour} for colour, name, _ in [sofa, *true]
        ],
        "relations": [
            [index, "on", 0 if on == "sofa" else -1] for index, (_, _, on) in enumerate([sofa, *true])
        ],
    }
    for said in ([sofa, *true], [sofa, *true[1:], *mistaken[:2]]):
        texts = [write(said) for write in (as_prose, *FORMATS)]
        prose, *others = grounding_scores(texts, [facts] * len(texts), VOCABULARY).samples
        assert prose["objects_named"] == len(said)
        assert (
            said[1:] != true
            or prose["object_f1"] == prose["colour_accuracy"] == prose["relation_accuracy"] == 1
        )
        for text, scores in zip(texts[1:], others, strict=True):
            assert scores == prose, text


@pytest.mark.parametrize("write", FORMATS)
def test_spans_are_those_of_the_original_text(write):
    things = [("grey", "sofa", "floor"), ("red", "toy car", "sofa"), ("blue", "mug", "sofa")]
    text = f"## Café &amp; \\| 😀\n\n{write(things)}"
    spans = [[(each.start, each.end), *each.later_spans] for each in ground(text, BED, VOCABULARY).mentions]
    assert [{" ".join(text[start:end].lower().split()) for start, end in each} for each in spans] == [
        {"sofa"},
        {"toy car"},
        {"mug"},
    ]


@pytest.mark.parametrize("write", [*FORMATS[2:4], *FORMATS[-7:]])
def test_graph_f1_reads_the_same_tuples(write):
    things = [("grey", "sofa", "floor"), ("red", "mug", "sofa")]
    assert graph_tuples(f"## Objects\n\n{write(things)}") == graph_tuples(as_prose(things))


PIECES = [
    *"\n\n\r\t\0 *_#|>-+•:.,()[]\\`<",
    "  ",
    "**",
    "\n- ",
    "\n1. ",
    "2) ",
    "\n|-|-|\n",
    "<br>",
    "](",
    "é",
]
WORDS = [
    "jar",
    "jars ",
    "a ",
    "no ",
    "two ",
    "3 ",
    "cm ",
    "on ",
    "red ",
    "Colour",
    "not visible ",
    "Overall ",
    "is ",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES + WORDS * 2), max_size=40).map("".join))
def test_any_markup_is_read_and_spans_stay_on_words(text):
    for mention in ground(text, BED, VOCABULARY).mentions:
        assert text[mention.start].isalnum()
        assert text[mention.end - 1].isalnum()
