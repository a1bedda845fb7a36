"""Things that hold other things."""

from datasets_etcap.assets.builtin.palette import ANY, BRIGHT, CLOTH
from datasets_etcap.assets.builtin.sketch import (
    BLACK,
    BRASS,
    FACING_RIGHT,
    PAPER,
    STEEL,
    Family,
    Sketch,
    Vector,
)
from datasets_etcap.assets.primitives.primitive import Paint


def _open(outside: list[Vector], wall: float) -> list[Vector]:
    """The profile of an open vessel, from that of its outside."""
    return [*outside, *((radius - wall, max(z, outside[0][1] + wall)) for radius, z in reversed(outside))]


def _hoop(s: Sketch, paint: Paint, radius: float, z: float, part: str, section: Vector) -> None:
    s.arc(
        paint,
        section[0],
        (radius, radius),
        (0, 0, z),
        part,
        span=(0, 360),
        breadth=section[1],
        turn=(90, 0, 0),
    )


def mug(s: Sketch) -> None:
    glaze, height = s.paint(f"{ANY} white white brown", "ceramic"), s.between(62, 84)
    style = s.pick("straight", "straight", "tapered", "round")
    outside: list[Vector] = [(32, 0), (32, height)]
    if style != "straight":
        outside = (
            [(23, 0), (33, height)]
            if style == "tapered"
            else [(20, 0), (31, 14), (33, height * 0.55), (31, height)]
        )
    s.lathe(glaze, _open(outside, 3.5))
    if s.chance(0.35):
        s.disc(Paint("4a2a14", "ceramic"), 28.6, 1, (0, 0, height - 12))
    if style == "straight" and s.chance(0.4):
        _hoop(s, s.paint(ANY, "ceramic"), 31.6, height - 18, "stripe", (1.4, 6))
    s.piece()
    s.arc(
        glaze,
        4,
        (s.between(24, 28), height * 0.29),
        (31, 0, height * 0.54),
        "handle",
        span=(-101, 92),
        breadth=5.5,
    )


def bowl(s: Sketch) -> None:
    glaze = (
        s.paint(f"{ANY} white white", "ceramic") if s.chance(0.8) else s.paint("brown beige", "wood", "grain")
    )
    height, s.shape = s.between(30, 48), "round"
    curves = (
        [(20, 0), (36, 0.25), (46, 0.6), (50, 1)],
        [(20, 0), (34, 0.45), (50, 1)],
        [(26, 0), (39, 0.3), (44, 0.85), (50, 1)],
    )
    foot = s.pick(0, 5)
    s.lathe(glaze, _open([(radius, foot + height * z) for radius, z in s.pick(*curves)], 3.5), walls=6)
    if foot:
        s.disc(glaze, 20, foot + 1, (0, 0, foot / 2))
    if s.chance(0.4):
        s.details()
        _hoop(s, s.paint(ANY, "ceramic"), 48.5, foot + height, "rim", (2.3, 1.6))


def bottle(s: Sketch) -> None:
    style = s.pick("wine", "wine", "soda", "soda", "flask")
    body = (
        s.paint("green green green brown brown blue black", "glass")
        if style == "wine"
        else s.paint(f"{ANY} blue")
    )
    shoulder, cap = s.between(48, 60), s.paint(ANY)
    neck, top = (5.5, 100) if style == "wine" else (6.5, shoulder + s.between(24, 30))
    waist = [(16, 12), (14, 19), (16, 26)] if style == "soda" else []
    s.lathe(
        body,
        [
            (14, 0),
            (16, 3),
            *waist,
            (16, shoulder),
            (13, shoulder + 8),
            (neck + 1, shoulder + 17),
            (neck, top - 5),
        ],
    )
    s.disc(cap, neck + 1, 9, (0, 0, top - 3), "cap")
    if style != "flask":
        low = 27 if waist else 17
        s.lathe(
            s.paint(f"white white beige {BRIGHT}", "paper", "label"),
            [(16.4, low), (16.4, low + 19)],
            part="label",
        )


def can(s: Sketch) -> None:
    style, s.shape = s.pick("drink", "drink", "food"), "cylindrical"
    print_ = s.paint(f"{ANY} red", "metal", "label")
    height = s.between(92, 112) if style == "drink" else s.between(58, 84)
    inset = 4 if style == "drink" else -0.8
    s.lathe(print_, [(30, 5), (30, height - 6)])
    s.lathe(STEEL, [(30 - inset, 0), (30, 5.2)])
    s.lathe(
        STEEL,
        [(30, height - 6.2), (30 - inset, height), (27.5 - inset, height), (27 - inset, height - 3)],
        part="lid",
    )
    s.details()
    s.box(s.pick(BRASS, STEEL), (9, 15, 1.5), (0, 4, height - 3), "ring pull", r=0.7)
    if style == "drink":
        s.ball(BLACK, (7, 6, 0.6), (0, -12, height - 3))


def jar(s: Sketch) -> None:
    style, height = s.pick("preserve", "preserve", "biscuit", "urn"), s.between(72, 98)
    if style == "preserve":
        s.lathe(
            s.paint(f"{BRIGHT} orange brown", "glass"),
            [(34, 0), (40, 6), (40, height - 18), (36, height - 9), (30, height - 6), (30, height)],
        )
        s.disc(s.pick(BRASS, STEEL, s.paint(ANY, "metal")), 33, 11, (0, 0, height + 3), "lid")
        s.lathe(PAPER, [(40.5, height * 0.3), (40.5, height * 0.55)], part="label")
        return
    glaze = s.paint(f"{ANY} brown beige white", "ceramic")
    belly = (
        [(28, 0), (41, 0.2), (45, 0.5), (40, 0.8), (28, 0.95), (28, 1)]
        if style == "biscuit"
        else [(22, 0), (33, 0.35), (43, 0.8), (37, 1), (21, 1.1), (21, 1.2)]
    )
    s.lathe(glaze, [(radius, height * z) for radius, z in belly])
    mouth, top = belly[-1][0] + 3, height * belly[-1][1]
    lid = s.pick(glaze, s.paint(f"{ANY} brown", "ceramic"))
    s.lathe(lid, [(mouth, 0), (mouth, 4), (mouth * 0.6, 10), (4, 12), (7.5, 18), (4, 22)], (0, 0, top), "lid")
    if s.chance(0.5):
        s.disc(lid, 45.2 if style == "biscuit" else 43.2, 5, (0, 0, height * belly[2][1]), "stripe")


def pot(s: Sketch) -> None:
    clay = s.paint(f"orange orange brown brown brown white grey {ANY}", "ceramic")
    height, style = s.between(66, 84), s.pick("rimmed", "rimmed", "square", "bellied")
    outside: list[Vector] = [(31, 0), (44, height - 16), (50, height - 16), (50, height)]
    if style != "rimmed":
        outside = (
            [(35, 0), (50, height)]
            if style == "square"
            else [(28, 0), (46, height * 0.35), (50, height * 0.7), (47, height)]
        )
    power = 9 if style == "square" else 2
    s.lathe(clay, [*outside, (43, height), (42, height - 10)], power=power)
    s.lathe(Paint("33200f", "ceramic"), [(42, height - 11), (42.6, height - 8)], power=power)
    s.piece()
    green, plant = s.paint("green", "fabric"), s.pick("leaves", "leaves", "flowers", "flowers", "cactus")
    if plant == "cactus":
        s.ball(green, (13, 13, 36), (0, 0, height + 16), "cactus stem")
        s.tube(
            green,
            6.5,
            [(5, 0, height + 12), (21, 0, height + 15), (25, 0, height + 24), (25, 0, height + 36)],
            mirror="x",
        )
        return
    s.ball(
        green,
        (10, 2, 27),
        (0, 18, height + 14),
        "leaves",
        turn=(-s.between(30, 48), 0, 0),
        ring=(s.between(4, 5), "z"),
    )
    if plant == "flowers":
        s.tube(green, 1.8, [(0, 0, height - 8), (13, 8, height + 44)], ring=(3, "z"))
        s.ball(
            s.paint("red yellow pink purple white", "fabric"),
            (11, 11, 8),
            (14, 9, height + 47),
            "flowers",
            ring=(3, "z"),
        )
    else:
        s.ball(green, (2, 9, 32), (0, 0, height + 22), "leaves")


def ashcan(s: Sketch) -> None:
    style, height = s.pick("dustbin", "pedal", "wheelie", "open"), s.between(100, 120)
    shell = s.paint(
        "grey grey grey black black green green blue blue white red yellow",
        "metal" if style in ("dustbin", "pedal") else "plastic",
    )
    if style == "open":
        s.lathe(shell._replace(pattern="grille"), _open([(34, 0), (46, height - 15)], 2.5), walls=6)
        s.details()
        _hoop(s, s.pick(BLACK, STEEL), 45.5, height - 15, "rim", (1.8, 1.8))
    elif style == "wheelie":
        s.box(shell, (60, 62, height), r=4, top=(128, 128))
        s.box(
            s.pick(shell, s.paint("black yellow blue red")),
            (83, 86, 8),
            (0, 0, height - 1),
            "lid",
            r=3,
            top=(92, 92),
        )
        s.disc(BLACK, 12, 8, (36, 27, 12), "wheels", turn=FACING_RIGHT, mirror="x")
        s.tube(BLACK, 2.8, [(-28, 46, height), (28, 46, height)], "handle")
        s.dial(PAPER, 12, 3, (0, -35.5, height * 0.6), "label")
    elif style == "pedal":
        s.shape = "cylindrical"
        s.disc(shell, 38, height - 8, (0, 0, height / 2))
        s.disc(BLACK, 39.5, 7, (0, 0, height / 2), rows=[(2, 0, 0, height - 7)])
        s.lathe(shell, [(38, 0), (33, 8), (18, 14), (2, 16)], (0, 0, height), "lid")
        s.box(BLACK, (24, 18, 4), (0, -45, 4), "pedal")
    else:
        s.lathe(shell, [(35, 0), (42, height)])
        s.tube(shell, 2.4, [(35, 0, 8), (40.6, 0, height - 10)], "ribs", ring=(14, "z"))
        s.lathe(shell, [(45, -4), (45, 2), (26, 10), (2, 12)], (0, 0, height), "lid")
        s.piece()
        s.arc(BLACK, 2.4, (13, 11), (0, 0, height + 10), "handle")


def basket(s: Sketch) -> None:
    weave = (
        s.paint("brown brown beige beige", "wicker", "weave")
        if s.chance(0.72)
        else s.paint(f"{BRIGHT} white", "plastic", "weave")
    )
    s.shape, height = s.pick("round", "oval", "rectangular"), s.between(34, 52)
    depth, power = {"round": (100, 2), "oval": (72, 2), "rectangular": (70, 7)}[s.shape]
    outside = [(s.between(36, 42), 0), (48, height - 4), (50.5, height - 4), (50.5, height)]
    s.lathe(weave, [*outside, (45.5, height), (outside[0][0] - 2.5, 3)], depth=depth, power=power, walls=8)
    handle = weave.plain
    if s.chance(0.65):
        rise = s.between(36, 46)
        s.apart()  # in two halves, whose hulls leave room under the arch
        s.arc(handle, 2, (47, rise), (0, 0, height - 3), "handle", span=(0, 91), breadth=4, mirror="x")
    else:
        s.apart()
        s.arc(handle, 2.4, (13, 12), (47, 0, height - 2), "handles", turn=(0, 0, 90), mirror="x")


def bag(s: Sketch) -> None:
    style = s.pick("handbag", "handbag", "tote", "duffel", "briefcase")
    cloth = (
        s.cloth(CLOTH, patterned=0.25)
        if style in ("tote", "duffel")
        else s.paint(f"black black brown brown brown beige {BRIGHT}", "leather")
    )
    strap = s.pick(cloth.plain, s.paint("black brown", "leather"))
    height, depth = s.between(56, 72), s.between(28, 38)
    grip, rise, y = 21, s.between(28, 38), depth * 0.24
    if style == "handbag":
        s.box(cloth, (100, depth, height), r=9, top=(78, 55))
        s.box(
            s.pick(cloth, strap),
            (70, 4, height * 0.42),
            (0, -depth * 0.41, height * 0.5),
            "flap",
            r=1.8,
            turn=(-6, 0, 0),
        )
        s.dial(BRASS, 4.6, 4, (0, -depth * 0.45, height * 0.55), "clasp")
    elif style == "tote":
        height, y = height + 22, depth * 0.46
        s.lathe(cloth, [(43, 0), (50, height), (48, height), (42, 10)], depth=depth, power=7)
    elif style == "duffel":
        height, grip, rise, y = 50, 20, 24, 9
        s.lathe(cloth, [(16, -50), (25, -44), (25, 44), (16, 50)], (0, 0, 25), turn=FACING_RIGHT)
        s.disc(strap, 25.6, 5, (20, 0, 25), "straps", turn=FACING_RIGHT, mirror="x")
        s.box(STEEL, (80, 2.5, 1), (0, 0, 49.5), "zip")
    else:
        grip, rise, y = 15, 17, 0.5
        s.box(cloth, (100, 24, height), r=4)
        s.box(strap, (6, 25.4, height * 0.55), (29, 0, height * 0.46), "straps", mirror="x")
        s.box(BRASS, (9, 27, 7), (29, 0, height * 0.44), "buckles", mirror="x")
    s.piece()
    s.arc(
        strap, 2.5, (grip, rise), (0, y, height - 5), "handles" if y > 1 else "handle", mirror="y" * (y > 1)
    )


def consumer_goods(s: Sketch) -> None:
    print_, s.shape = s.paint(f"{BRIGHT} {BRIGHT} white white black brown", "paper", "print"), "rectangular"
    style = s.pick("cereal", "cereal", "packet", "gable")
    depth, height = (
        (s.between(55, 70), s.between(42, 66))
        if style == "packet"
        else (s.between(32, 46), s.between(112, 140))
    )
    if style == "gable":
        depth, s.shape = s.between(62, 75), None
        plain = print_.plain
        s.box(plain, (100, depth, 26), (0, 0, height), top=(100, 4))
        s.box(plain, (100, 3, 10), (0, 0, height + 25))
        s.disc(PAPER, 10, 9, (0, -depth / 4, height + 14), "cap", turn=(38, 0, 0))
    s.box(print_, (100, depth, height))


def media_case(s: Sketch) -> None:
    case, height = s.paint(f"black black black blue white {BRIGHT}"), s.pick(90, 126, 138)
    cover = s.paint(f"{BRIGHT} black white", "paper", "print")
    if s.chance(0.7):
        cover = cover._replace(colour=case.colour)
    s.shape = "rectangular"

    def disc(x: float, radius: float, z: float) -> None:
        s.disc(Paint("c4c9d2", "metal"), radius, 1, (x, 0, z), "disc")
        s.disc(cover.plain, radius * 0.36, 1.6, (x, 0, z))
        s.disc(BLACK, radius * 0.14, 2.2, (x, 0, z))

    if s.chance(0.4):  # lying open
        s.box(case, (49.5, height / 2, 3.5), (25, 0, 0), r=1, mirror="x")
        s.box(cover, (42, height / 2 - 7, 4.1), (-25, 0, -0.3), "cover")
        disc(25, 21.5, 3.8)
    else:  # shut, with the disc half out
        s.box(case, (100, height, 11), r=2)
        s.box(cover, (86, height - 18, 11.8), (3, -4, -0.4), "cover")
        s.piece()
        disc(46, 42, 5.5)


FAMILIES: dict[str, Family] = {
    "consumer goods": consumer_goods,
    "media cases": media_case,
    **{family.__name__: family for family in (mug, bowl, bottle, can, jar, pot, ashcan, basket, bag)},
}
