"""Playthings, and the other things that are held in the hand."""

from datasets_etcap.assets.builtin.palette import ANY, BRIGHT
from datasets_etcap.assets.builtin.sketch import (
    BLACK,
    BRASS,
    DARK_GLASS,
    FACING_RIGHT,
    GREY,
    RED,
    STEEL,
    WHITE,
    Family,
    Sketch,
    Vector,
    symmetric,
)


def tower(s: Sketch) -> None:
    style = s.pick("castle", "lighthouse", "belfry", "lattice")
    stone, roof = (
        s.paint("grey grey beige beige brown red white", "ceramic", "bricks"),
        s.paint("red red blue green black"),
    )
    if style == "castle":
        r = s.between(15, 19)
        s.lathe(stone, [(r + 3, 0), (r, 12), (r, 62), (r + 4, 67), (r + 4, 73)])
        s.box(stone.plain, (8, 4, 7), (0, r + 1.6, 73), "battlements", ring=(8, "z"))
        s.box(BLACK, (5, 3, 9), (0, r - 1, 39), "windows", ring=(4, "z"), rows=[(2, 0, 0, 20)])
        s.box(s.wood(), (10, 5, 17), (0, -r - 1, 0), "door")
        if s.chance(0.6):
            s.disc(roof, r - 2, 30, (0, 0, 88), "roof", top=0.3)
    elif style == "lighthouse":
        s.lathe(
            s.paint("white white white red yellow beige", "ceramic"), [(21, 0), (21, 5), (17, 5), (10, 72)]
        )
        for z in (22, 50):
            s.disc(roof, 18.4 - z * 0.105, 9, (0, 0, z), "stripes", top=17.5 - z * 0.105)
        s.disc(BLACK, 14.5, 3, (0, 0, 73), "balcony")
        s.disc(s.paint("yellow", "glass"), 7.5, 13, (0, 0, 81), "lantern")
        s.disc(roof, 11, 13, (0, 0, 93.5), "roof", top=0.3)
    elif style == "belfry":
        side = s.between(22, 27)
        s.box(stone, (side + 8, side + 8, 9))
        s.box(stone, (side, side, 52), (0, 0, 9))
        s.box(stone, (side + 5, side + 5, 18), (0, 0, 58))
        s.box(
            BLACK,
            (4.5, 1, 9),
            (0, side / 2, 30),
            "windows",
            ring=(4, "z"),
            rows=[(2, 10, 0, 0), (2, 0, 0, 20)],
        )
        s.box(BLACK, (10, 1, 12), (0, side / 2 + 2.5, 61), "windows", ring=(4, "z"))
        s.box(roof, (side + 8, side + 8, 27), (0, 0, 76), "spire", top=(2, 2))
    else:
        iron = s.paint("brown brown grey black red", "metal")
        s.tube(iron, 2.8, [(21, 21, 0), (12, 12, 21), (6, 6, 44), (2.4, 2.4, 68)], "legs", mirror="xy")
        s.box(iron, (32, 32, 4), (0, 0, 19), "platforms")
        s.box(iron, (19, 19, 3.5), (0, 0, 42), "platforms")
        s.arc(iron, 1.4, (16, 14), (0, 16, 4), ring=(4, "z"))
        s.piece()
        s.box(iron, (10, 10, 26), (0, 0, 62), top=(45, 45))
        s.lathe(iron, [(5, 86), (5, 89), (1.2, 92), (0.5, 102)], part="spire")


def pistol(s: Sketch) -> None:
    metal = s.paint(f"black black black black black grey grey grey {s.pick(*BRIGHT.split())}", "metal")
    grip, rake = s.pick(metal, BLACK, s.paint("brown", "wood", "grain")), s.between(6, 14)
    if s.chance(0.62):
        length = s.between(84, 100)
        s.box(metal, (length, 13, 15), (length / 2 - 44, 0, 48), "barrel", r=2)
        s.box(metal, (length - 18, 11, 7), (length / 2 - 48, 0, 42))
        s.disc(STEEL, 3.6, 6, (length - 44, 0, 56), turn=FACING_RIGHT)
    else:
        length = s.between(88, 106)
        s.disc(metal, 5, length - 40, (length / 2 - 24, 0, 57), "barrel", turn=FACING_RIGHT)
        s.box(metal, (44, 10, 21), (-18, 0, 42), r=2)
        s.disc(s.pick(STEEL, metal), 10, 20, (-11, 0, 53), "cylinder", turn=FACING_RIGHT)
    s.box(metal, (4, 3, 5), (length / 2 - 43, 0, 61), rows=[(2, length - 12, 0, 0)])
    s.piece()
    s.side(
        grip,
        [(-38, 46), (-14, 46), (-16 - rake, 3), (-20 - rake, 0), (-40 - rake, 2), (-41 - rake, 8)],
        13.5,
        part="grip",
    )
    s.arc(metal, 1.6, (12, 14), (-5, 0, 43), span=(180, 360), breadth=3)
    s.side(STEEL, [(-10, 43), (-5, 43), (-3, 33), (-7, 35)], 3, part="trigger")


def rifle(s: Sketch) -> None:
    metal, style = (
        s.paint("black black black grey", "metal"),
        s.pick("hunting", "assault", "assault", "sniper"),
    )
    stock = (
        s.paint("brown", "wood", "grain")
        if style == "hunting" or s.chance(0.3)
        else s.paint("black black black green beige grey")
    )
    butt = s.about(-12, 0.2)
    s.side(
        stock,
        [(-50, 1), (-50, butt), (-47, butt), (-24, -3), (-21, -5), (-16, -2), (-16, 3), (-26, 2)],
        4.8,
        part="stock",
    )
    s.piece()
    s.box(metal, (26, 4.4, 6), (-6, 0, -1))
    length = s.between(48, 56) if style == "hunting" else s.between(22, 34)
    s.box(stock, (length, 5.6, 6), (9 if style == "hunting" else 14, 0, -2.2), r=1.5)
    s.disc(metal, s.about(1.5), 46, (27, 0, 3), "barrel", turn=FACING_RIGHT)
    s.box(metal, (1.8, 1.2, 3.5), (46, 0, 4))
    s.piece()
    s.arc(metal, 0.7, (3.6, 4.5), (-10, 0, -1), span=(180, 360))
    if style != "hunting":
        s.side(stock, [(-18, 0), (-13, 0), (-16, -12), (-21, -11)], 4, part="grip")
        drop = 16 if style == "assault" else 8
        s.side(
            metal,
            [(-5, 0), (1.5, 0), (2.5, -drop / 2), (5.5, 2 - drop), (0, -drop), (-3.5, -drop / 2)],
            3.4,
            part="magazine",
        )
    if style == "sniper" or s.chance(0.4):
        s.piece()
        s.lathe(metal, [(2.5, -11), (1.6, -5), (1.6, 5), (2.9, 11)], (-5, 0, 8.4), "scope", turn=FACING_RIGHT)
        s.box(metal, (2, 2, 3), (-5, 0, 4.5), rows=[(2, 8, 0, 0)])


def knife(s: Sketch) -> None:
    style = s.pick("chef", "chef", "hunting", "bread", "dagger")
    blade = s.paint("grey", "metal")
    handle = s.pick(s.paint("brown", "wood", "grain"), BLACK, s.paint(ANY))
    if style == "chef" and s.chance(0.45):
        blade = s.paint(f"{BRIGHT} black black white white", "ceramic")
    wide = s.between(13, 18) if style == "chef" else s.between(11, 14)
    outlines: dict[str, list[Vector]] = {
        "chef": [(-10, 4), (28, 4), (50, 0), (38, 4 - wide * 0.65), (18, 5 - wide), (-10, 4 - wide)],
        "hunting": [(-10, 5), (24, 5), (34, 2.5), (48, 4), (38, -3), (24, 5 - wide), (-10, 5 - wide)],
        "bread": [(-10, 4), (44, 4), (52, 0), *((48 - 5.8 * i, 4 - wide + 1.6 * (i % 2)) for i in range(11))],
        "dagger": symmetric([(50, 0), (28, wide * 0.45), (-10, wide * 0.55)]),
    }
    s.plan(blade, outlines[style], 1.4, part="blade")
    s.piece()
    s.box(handle, (32, s.between(7, 9), 5), (-25.5, 0, -2.5), "handle", r=2.2)
    s.disc(STEEL, 1.2, 5.5, (-26, 0, 0), rows=[(3, 9, 0, 0)])
    if style in ("hunting", "dagger"):
        s.box(s.pick(BRASS, STEEL), (3.5, 22, 6), (-10, 0, -3), "guard", r=1)


def guitar(s: Sketch) -> None:
    """It lies on its back, with the neck towards +x."""
    style = s.pick("acoustic", "acoustic", "electric", "electric", "vee")
    neck, depth = s.paint("brown brown black", "wood"), 10 if style == "acoustic" else 4.5
    if style == "acoustic":
        body = s.paint("brown brown beige beige orange black red blue", "wood", "grain")
        outline = symmetric(
            [
                (-1, 0),
                (-2, 8),
                (-6, 13),
                (-12, 14.5),
                (-18, 12.5),
                (-22, 12),
                (-28, 16),
                (-35, 19),
                (-42, 18),
                (-48, 12),
                (-50, 4),
            ]
        )
    else:
        body = s.paint(f"{ANY} red black", "wood")
        horns = [
            (-9, 0),
            (-8, 6),
            (2, 9),
            (1, 12),
            (-8, 14.5),
            (-15, 12),
            (-21, 11),
            (-28, 15),
            (-36, 17),
            (-44, 15),
            (-49, 9),
            (-50, 3),
        ]
        outline = symmetric(
            horns if style == "electric" else [(-3, 0), (-4, 5), (-52, 21), (-55, 17), (-39, 0)]
        )
    wide = s.about(1)
    s.plan(body, [(x, wide * y) for x, y in outline], depth, (0, 0, -depth / 2), "body")
    s.box(BLACK if style == "acoustic" else STEEL, (3, 12, 1.4), (-34, 0, 0), "bridge")
    s.piece()
    s.box(neck, (50, 5.2, 3), (14, 0, -2), "neck")
    s.box(s.pick(neck, body), (13, 8, 2), (44, 0, -1.5), "headstock", r=0.8)
    s.box(STEEL, (1.5, 12, 1.2), (44, 0, -1.1), rows=[(3, 3.8, 0, 0)])
    s.details()
    s.box(STEEL, (0.5, 5.3, 0.3), (14, 0, 1), rows=[(9, 5, 0, 0)])
    s.box(WHITE, (72, 0.3, 0.3), (2, 0, 1.3), "strings", rows=[(4, 0, 1.2, 0)])
    if style == "acoustic":
        s.disc(BRASS, 6, 0.4, (-17, 0, 0))
        s.disc(BLACK, 5, 0.8, (-17, 0, 0), "sound hole")
    else:
        s.plan(
            s.pick(WHITE, WHITE, BLACK),
            [(-11, 4), (-30, 6), (-37, -10), (-30, -11), (-20, -7), (-11, -6)],
            0.6,
            part="pickguard",
        )
        s.box(GREY, (2.6, 8, 1), (-21, 0, 0), "pickups", rows=[(2, 10, 0, 0)])


def legos(s: Sketch) -> None:
    """Bricks on a grid of ten units."""
    main, style = s.paint(BRIGHT), s.pick("steps", "stack", "plate")

    def brick(
        columns: int, rows: int, x: float, y: float, z: float, studs: int = 0, height: float = 12
    ) -> None:
        paint = main if z == 0 or s.chance(0.3) else s.paint(f"{BRIGHT} white")
        s.piece()
        s.box(paint, (10 * columns - 0.3, 10 * rows - 0.3, height), (x, y, z), "bricks")
        free = studs or columns
        s.disc(
            paint,
            3.1,
            2.6,
            (x + 5 * (columns - free), y, z + height + 1.2),
            "studs",
            rows=[(free, 10, 0, 0), (rows, 0, 10, 0)],
        )

    if style == "steps":
        for level in range(3):
            brick(6 - 2 * level, 2, -10 * level, 0, 12 * level, studs=2)
    elif style == "stack":
        brick(4, 2, 0, 0, 0)
        brick(2, 4, s.pick(-10, 10, 20), s.pick(-10, 0, 10), 12)
        brick(2, 2, 10, 0, 24)
    else:
        brick(6, 4, 0, 0, 0, height=4)
        brick(2, 2, -20, s.pick(-10, 10), 4)
        brick(s.between(1, 2) * 2, 1, 10, 15, 4)


def action_figure(s: Sketch) -> None:
    suit, trim = s.paint(f"{BRIGHT} black grey white"), s.paint(f"{BRIGHT} black")
    style, reach = s.pick("hero", "hero", "robot", "astronaut"), s.between(25, 31)
    s.box(suit, (19, 13, 30), (0, 0, 48), r=2 if style == "robot" else 4.5, top=(s.between(125, 155), 110))
    s.box(trim, (21, 14.5, 4.5), (0, 0, 48), "belt", r=1.5)
    s.dial(s.pick(trim, BRASS), 4.6, 2, (0, -7, 68), "emblem")
    if style == "robot":
        s.box(suit, (16, 14, 15), (0, 0, 80), "head", r=1.5)
        s.box(RED, (11, 2, 3.5), (0, -6.6, 86))
    elif style == "astronaut":
        s.ball(suit, 10, (0, 0, 87), "head")
        s.ball(DARK_GLASS, (7, 6, 5.5), (0, -5, 87), "visor")
        s.box(trim, (18, 8, 22), (0, 10, 55), "backpack", r=2)
    else:
        s.ball(s.paint("beige beige brown"), (7.4, 7.6, 9), (0, 0, 86), "head")
        s.ball(s.paint("black brown yellow"), (7.9, 7.8, 7), (0, 1.4, 89.5))
        if s.chance(0.5):
            s.box(trim, (32, 1.5, 44), (0, 14, 33), "cape", top=(60, 100), turn=(8, 0, 0))
    s.piece()
    s.tube(suit, s.about(4.4), [(5.5, 0, 52), (9, -1, 28), (11, 0, 8)], "legs", mirror="x")
    s.box(trim, (11, 16, 12), (11, -2, 0), "boots", r=2.5, top=(95, 70), mirror="x")
    s.piece()
    hand = (reach, -4, s.pick(46, 50, 62, 92))
    s.tube(suit, 3.9, [(10, 0, 74), (21, 0, (hand[2] + 150) / 3.3), hand], "arms", mirror="x")
    s.ball(trim, 4.8, hand, "gloves", mirror="x")


def stuffed_toy(s: Sketch) -> None:
    fur, pale = (
        s.paint("brown brown brown beige beige white grey pink blue yellow orange", "fabric"),
        s.paint("white beige", "fabric"),
    )
    style = s.pick("bear", "bear", "rabbit", "elephant")
    s.ball(fur, (s.about(23), 20, 27), (0, 0, 27))
    s.ball(pale, (13, 8, 13.5), (0, -13.5, 26), "belly")
    s.piece()
    s.ball(fur, (s.about(21, 0.08), 19, s.about(18.5, 0.08)), (0, -2, 66), "head")
    s.ball(BLACK, 2.6, (8, -18.4, 71), "eyes", mirror="x")
    if style == "elephant":
        s.ball(fur, (13, 3.5, 13.8), (26, 0, 68), "ears", mirror="x")
        s.tube(fur, 4.6, [(0, -16, 65), (0, -27, 60), (0, -31, 50), (0, -37, 46)], "trunk")
    else:
        s.ball(pale, (9, 8, 7), (0, -18, 62), "snout")
        s.ball(BLACK, 3, (0, -25, 64))
        ear, at = ((8, 4.0, 8), (16, 0, 82)) if style == "bear" else ((6, 3.5, 20), (10, 0, 98))
        s.ball(fur, ear, at, "ears", mirror="x")
    s.piece()
    s.ball(fur, (13.8, 7.5, 7.5), (28, -6, 38), "arms", turn=(0, s.between(-15, 35), -20), mirror="x")
    s.piece()
    s.ball(fur, (9.5, 13.8, 9.5), (19, -21, 9.5), "legs", turn=(0, 0, 25), mirror="x")
    s.ball(pale, (4.9, 2.5, 4.9), (24.5, -32, 10), "paws", turn=(0, 0, 25), mirror="x")


def board_game(s: Sketch) -> None:
    """Set out for play on top of its box, or on a board of its own."""
    style, depth = s.pick("track", "track", "chess"), s.pick(100, 100, 76)
    if style == "chess":
        depth, height = 100, s.between(5, 10)
        s.box(s.paint("brown brown black green red", "wood"), (100, 100, height), part="board")
        light = s.paint("white beige", "wood")
        for shift in (-5.25, 5.25):
            s.box(
                light,
                (10.5, 10.5, 0.6),
                (shift, shift, height - 0.2),
                "squares",
                rows=[(4, 21, 0, 0), (4, 0, 21, 0)],
            )
    else:
        height, ground = s.between(6, 16), s.paint(f"{BRIGHT} beige white black", "paper", "print")
        s.box(ground, (100, depth, height))
        s.box(ground._replace(pattern="squares"), (98, depth - 2, 0.8), (0, 0, height), "board")
    s.shape = "square" if depth == 100 else "rectangular"
    s.piece()
    for side, palette in (
        (-1, "white" if style == "chess" else "red yellow"),
        (1, "black" if style == "chess" else "blue green"),
    ):
        pawn = [(4.6, 0), (1.8, 8), (3.4, 11), (1.5, 14)]
        s.lathe(
            s.paint(palette),
            pawn,
            (side * 5, side * s.between(16, 28), height),
            "pieces",
            rows=[(s.between(2, 4), 21, 0, 0)],
        )
    if style != "chess":
        s.box(WHITE, (9, 9, 9), (s.between(-30, 30), 0, height), "die", turn=(0, 0, 30))


FAMILIES: dict[str, Family] = {
    "action figures": action_figure,
    "stuffed toys": stuffed_toy,
    "board games": board_game,
    **{family.__name__: family for family in (tower, pistol, rifle, knife, guitar, legos)},
}
