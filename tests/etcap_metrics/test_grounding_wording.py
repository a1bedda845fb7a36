"""How grounding reads English: which objects a paragraph introduces, and what it says of them."""

import pytest

from datasets_etcap.annotation.vocabulary import vocabulary
from etcap_metrics.grounding import ground

VOCABULARY = vocabulary()
BED = {"objects": [{"category": "bed", "parts": [{"name": "pillows", "colour": "white"}]}], "relations": []}

OBJECTS = {
    "A couch with a cup.": "sofa; mug",
    "Two red mugs and three knives.": "red mug; red mug; knife; knife; knife",
    "There are 2 toy buses and some boxes.": "bus; bus; consumer goods; consumer goods",
    "A mug. Another mug. A second bowl.": "mug; mug; bowl",
    "A mug is here. The mug is red. The cup is small.": "red mug",
    "The mug is red.": "red mug",
    "The red mug is near the blue mug.": "red mug; blue mug",
    "A red mug and a blue one. The red one is big.": "red mug; blue mug",
    "There are two mugs. One is red and the other is blue.": "red mug; blue mug",
    "There are two mugs. One of them is red. The mugs are small.": "red mug; mug",
    "A red mug and a blue mug. Both mugs are small. The other mug is empty.": "red mug; blue mug",
    "There is a mug. It is dark blue.": "blue mug",
    "The colour of the mug is gray. A bowl's colour is red. A jar is green in colour.": "grey mug; red bowl; green jar",
    "A light-blue mug, a navy blue bowl and a cream-coloured jar.": "blue mug; blue bowl; beige jar",
    "A green bottle with a red cap.": "green bottle",
    "A bottle has a cap. The cap is red. A bottle cap.": "bottle",
    "A table with a red cap.": "table; red cap",
    "A bottle with a red cap is near a blue cap. The cap is small.": "bottle; blue cap",
    "A laptop. Its keyboard is black and its display is white.": "laptop",
    "The laptop's keyboard is black. The keyboard of the laptop is big.": "laptop",
    "A laptop with a black screen and a keyboard.": "laptop",
    "A laptop and a keyboard.": "laptop; computer keyboard",
    "A green plant in a brown pot, and a vase of flowers.": "brown pot; jar",
    "A monitor with a blue screen. A laptop is near the screen.": "display; laptop",
    "A table with a shelf. The shelf is white.": "table",
    "A bed with white pillows.": "bed",
    "A bed with a white pillow on it.": "bed; white pillow",
    "A mug can be seen. You can see a bowl. A jar can hold water.": "mug; bowl; jar",
    "A red can can be seen.": "red can",
    "A tin can be seen.": "can",
    "A mug and a soda can sit here.": "mug; can",
    "A trash can stands here. The can is grey.": "grey ashcan",
    "A filing cabinet, a motorcycle helmet and a desk phone.": "file; helmet; telephone",
    "A guitar case and a table lamp.": "case; table lamp",
    "A car model and a model of a ship.": "car; vessel",
    "A pair of black headphones and a pair of shoes.": "black earphone; shoe; shoe",
    "Two pairs of headphones and two chests of drawers.": "earphone; earphone; cabinet; cabinet",
    "The picture displays a table.": "table",
    "There is no mug or bowl. There isn't a jar. I cannot see a knife.": "",
    "A table without a mug. The table has no bowl or jar.": "table",
    "There is no mug, but there is a bowl.": "bowl",
    "The mug is not red.": "mug",
    "The mug is blue, not red.": "blue mug",
    "An orange bowl. The jar is orange.": "orange bowl; orange jar",
    "Two chairs, a red one and a green one.": "red chair; green chair",
    "A jar shaped like a rocket, and an object that looks like a bowl.": "jar; bowl",
    "A table (brown) - a mug (red)": "brown table; red mug",
    "A red guitar slumps against a bed with white stitching.": "red guitar; bed",
    "A RED MUG\nand a Bowl": "red mug; bowl",
}

RELATIONS = {
    "A mug sits on top of a table.": "mug on table",
    "On the table is a mug.": "mug on table",
    "On the table, there are a mug, a bowl and a jar.": "mug on table; bowl on table; jar on table",
    "Above the table has a square cellular telephone.": "cellular telephone above table",
    "A mug and a bowl rest on a table.": "mug on table; bowl on table",
    "A mug is on a table and a shoe is on the floor.": "mug on table; shoe on floor",
    "There is a mug on a table and a shoe on the ground.": "mug on table; shoe on floor",
    "A mug is on a table, and under the table lies a shoe.": "mug on table; shoe under table",
    "A mug is beside a bowl and a jar.": "mug next_to bowl; mug next_to jar",
    "There is a table. A mug is on it.": "mug on table",
    "There is a table. A mug is on it. A bowl is on it too.": "mug on table; bowl on table",
    "A mug is on a table. Next to it is a bowl.": "mug on table; mug next_to bowl",
    "A mug is on a table. Beneath it lies a shoe.": "mug on table; shoe under table",
    "A mug is on a table. It is close to a bowl.": "mug on table; mug near bowl",
    "A mug is on a table. A bowl stands nearby.": "mug on table; mug near bowl",
    "A table with a mug on it.": "mug on table",
    "A table with a mug and a bowl on it.": "mug on table; bowl on table",
    "There are two objects on the bed: a cap and a mug.": "cap on bed; mug on bed",
    "There is a mug on the table and a shoe.": "mug on table",
    "A mug was on the table and a bowl sat next to it.": "mug on table; mug next_to bowl",
    "A bookshelf with five shelves. On the top shelf is a clock.": "clock held bookshelf",
    "A table with a lamp and a mug on it.": "lamp on table; mug on table",
    "A table has a mug on top.": "mug on table",
    "A table holds a mug and a bowl.": "mug held table; bowl held table",
    "A basket contains a shoe.": "shoe in basket",
    "A bottle with a red cap stands on a table.": "bottle on table",
    "There is a bottle with a red cap on a table.": "bottle on table",
    "On a table are a bottle with a red cap and a mug.": "bottle on table; mug on table",
    "A mug is on a table next to a bowl.": "mug on table; mug next_to bowl",
    "A shoe lies near the mug on the table.": "shoe near mug; mug on table",
    "A mug is on a table, which stands on the floor.": "mug on table; table on floor",
    "A mug, which is next to a bowl, is on a table.": "mug next_to bowl; mug on table",
    "There is a table, on which lies a knife.": "knife on table",
    "A mug is in the middle of a table.": "mug centre_of table",
    "There is a table. At its edge is a mug.": "mug edge_of table",
    "A mug is on a table, near the edge.": "mug on table; mug edge_of table",
    "A mug is on the seat of a sofa.": "mug held sofa",
    "A mug and a bowl are next to each other.": "mug next_to bowl",
    "A mug is far away from a bowl, and not far from a jar.": "mug far_from bowl; mug near jar",
    "A shoe has fallen off a table onto the floor.": "shoe on floor",
    "The mug is not on the table but on the floor.": "mug on floor",
    "The mug isn't on the table. Nothing is under the table.": "",
    "A mug is to the left of a bowl and behind a jar.": "",
    "A mug is on the ground, on the left side of a tub.": "mug on floor",
    "A mug is on a table, on the other side of a bowl.": "mug on table",
    "A mug is on the right side of a table.": "mug side_of table",
    "A mug is on the floor at the end of a bed.": "mug on floor; mug near bed",
    "A shoe is next to a tub. Inside are a bowl and a can.": "shoe next_to bathtub; bowl in bathtub; can in bathtub",
    "A mug is beside a basket. There is a knife inside it.": "mug next_to basket; knife in basket",
    "A mug is on a cabinet. Inside is a knife.": "mug on cabinet; knife in mug",
    "There is a tub. A shoe is on the floor. Inside is a can.": "shoe on floor; can in bathtub",
    "A shoe is next to a table. On top is a bowl.": "shoe next_to table; bowl on table",
    "A shoe is under a table. On it is a bowl.": "shoe under table; bowl on table",
    "A box is on a table. On top of it is a bowl.": "consumer goods on table; bowl on consumer goods",
    "A mug is near a bowl. The bowl is near the mug.": "mug near bowl",
}


@pytest.mark.parametrize(("paragraph", "expected"), OBJECTS.items())
def test_objects_and_their_colours(paragraph, expected):
    mentions = ground(paragraph, BED, VOCABULARY).mentions
    assert "; ".join(" ".join([*each.colours, each.category]) for each in mentions) == expected


@pytest.mark.parametrize(("paragraph", "expected"), RELATIONS.items())
def test_relations(paragraph, expected):
    mentions, statements = ground(paragraph, BED, VOCABULARY)
    names = [*(each.category for each in mentions), "floor"]
    found = [f"{names[each.subject]} {each.predicate} {names[each.target]}" for each in statements]
    assert "; ".join(found) == expected


def test_every_name_is_read_as_its_category():
    for category, entry in VOCABULARY["categories"].items():
        for name in entry["names"]:
            paragraph = f"A red {name} stands on the floor. The {name} is near a wall. On it is a {name}."
            mentions, statements = ground(paragraph, BED, VOCABULARY)
            assert [(each.category, each.colours) for each in mentions] == [
                (category, ("red",)),
                (category, ()),
            ]
            assert len(statements) == 2, name
