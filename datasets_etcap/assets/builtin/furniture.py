"""Things to sit, lie, wash or eat at."""

from datasets_etcap.assets.builtin.palette import BRIGHT, CLOTH
from datasets_etcap.assets.builtin.sketch import BLACK, BRASS, PAPER, STEEL, WHITE, Family, Sketch
from datasets_etcap.assets.primitives.primitive import Paint


def _legs(s: Sketch, paint: Paint, x: float, y: float, height: float, radius: float) -> None:
    """Four legs: square, tapering or splayed."""
    style = s.pick("square", "tapering", "splayed")
    if style == "square":
        s.box(paint, (2 * radius, 2 * radius, height), (x, y, 0), "legs", mirror="xy")
    elif style == "tapering":
        s.disc(paint, 0.65 * radius, height, (x, y, height / 2), "legs", top=1.15 * radius, mirror="xy")
    else:
        s.tube(
            paint,
            0.8 * radius,
            [(x, y, 0), (x - height / 9, y - height / 12, height + 1)],
            "legs",
            mirror="xy",
        )


def table(s: Sketch) -> None:
    top = s.wood(painted=0.45)
    frame = s.pick(top, top, s.paint("black grey white", "metal"), s.wood())
    height, thickness, depth = s.between(42, 76), s.between(3, 6), s.between(60, 85)
    style = s.pick("plain", "plain", "shelf", "desk", "round", "oval")
    if style in ("round", "oval"):
        s.shape, depth = style, 120 if style == "round" else depth
        s.lathe(
            top.plain,
            [(60, 0), (60, thickness)],
            (0, 0, height),
            "top",
            depth=depth / 1.2,
        )
    else:
        depth = 120 if style == "plain" and s.chance(0.15) else depth
        s.shape = "square" if depth == 120 else "rectangular"
        s.box(top, (120, depth, thickness), (0, 0, height), "top", r=s.pick(0, 1))
    s.apart()
    if style == "round" and s.chance(0.6):
        s.disc(frame, 6, height, (0, 0, height / 2 + 0.5), "pedestal")
        s.disc(frame, 32, 5, (0, 0, 2.5), "pedestal", top=10)
    elif style in ("round", "oval"):
        _legs(s, frame, 38, 0.3 * depth, height, 3.2)
    elif style == "desk":
        s.box(frame, (4, depth - 6, height), (-55, 0, 0), "legs")
        s.box(frame, (5, 5, height), (54, depth / 2 - 6, 0), "legs", mirror="y")
        s.box(top, (36, depth - 8, 22), (33, 0, height - 22))
        s.details()
        s.box(top, (32, 2, 8.5), (33, 4 - depth / 2, height - 15.5), "drawers", rows=[(2, 0, 0, 10)])
        s.box(STEEL, (12, 2, 2), (33, 2 - depth / 2, height - 12), "handles", rows=[(2, 0, 0, 10)])
    else:
        _legs(s, frame, 53, depth / 2 - 7, height, s.between(25, 40) / 10)
        if style == "shelf":
            s.box(top, (104, depth - 16, 2.5), (0, 0, height // 3), "shelf")
        elif s.chance(0.6):
            s.box(frame, (104, depth - 16, 7), (0, 0, height - 7))


def bench(s: Sketch) -> None:
    seat = s.wood(painted=0.45)
    frame = s.pick(seat, s.paint("black black grey", "metal"))
    depth, height = s.between(34, 44), s.between(30, 38)
    style = s.pick("park", "park", "garden", "plank", "padded")
    if style == "padded":
        s.box(s.paint(CLOTH, s.pick("fabric", "leather")), (120, depth, 9), (0, 0, height), "seat", r=3.5)
        s.disc(BLACK, 1.4, 0.6, (0, 0, height + 9), rows=[(6, 19, 0, 0), (2, 0, depth / 2.4, 0)])
    else:
        slats = s.between(3, 5)
        s.box(
            seat, (120, depth / slats - 1.6, 3), (0, 0, height), "seat", rows=[(slats, 0, depth / slats, 0)]
        )
    s.apart()
    if style == "plank":
        s.box(frame, (5, depth - 4, height), (46, 0, 0), "legs", mirror="x")
        s.box(frame, (92, 3, 6), (0, 0, height / 2))
    elif style == "padded":
        _legs(s, s.wood(), 53, depth / 2 - 5, height, 2.8)
    else:
        back = s.between(30, 40)
        s.box(frame, (4.5, 4.5, height), (55, depth / 2 - 3, 0), "legs", mirror="xy")
        if s.chance(0.7):
            s.box(frame, (5, depth + 4, 3), (55, 2, height + 16), "armrests", mirror="x")
            s.details()
            s.box(frame, (4, 4, 16), (55, 3 - depth / 2, height), "armrests", mirror="x")
        s.piece()
        with s.tilted((0, depth / 2, height), -s.between(5, 14)):
            s.box(frame, (4.5, 3, back), (55, 1, -1), mirror="x")
            if style == "park":
                s.box(
                    seat,
                    (120, 2.5, back / 4 - 1),
                    (0, -1, back * 0.53),
                    "backrest",
                    rows=[(3, 0, 0, back / 3.7)],
                )
            else:
                s.box(seat, (118, 4, 5), (0, 0, back / 2), "backrest", rows=[(2, 0, 0, back - 8)])
                s.box(seat, (5, 2, back - 8), (0, 0, 6), "backrest", rows=[(9, 11.5, 0, 0)])


def sofa(s: Sketch) -> None:
    cover = (
        s.paint(CLOTH, "fabric") if s.chance(0.7) else s.paint("black brown brown red white beige", "leather")
    )
    depth, arm, back, seats = s.between(60, 72), s.between(10, 17), s.between(58, 72), s.between(2, 3)
    foot, soft, inner = s.between(4, 10), s.between(3, 6), 150 - 2 * arm
    seat, style = inner / seats, s.pick("square", "square", "rolled", "corner")
    s.box(cover, (146, depth - 2, 23 - foot), (0, 0, foot), r=2)
    s.box(s.pick(s.wood(), STEEL, BLACK), (6, 6, foot), (68, depth / 2 - 6, 0), "legs", mirror="xy")
    s.piece()
    s.box(cover, (seat, depth - 12, 12), (0, -7, 22), "seat", r=3.5, rows=[(seats, seat, 0, 0)])
    s.apart()
    s.box(cover, (144, 12, back - foot - 5), (0, depth / 2 - 6, foot + 1), "backrest", r=soft)
    arm_height = s.between(42, 50)
    s.box(cover, (arm, depth, arm_height - foot), (75 - arm / 2, 0, foot), "armrests", r=soft, mirror="x")
    if style == "rolled":
        s.dial(cover, arm * 0.66, depth + 1, (76 - arm / 2, 0, arm_height - 3), "armrests", mirror="x")
    if style == "corner":
        s.shape = "L-shaped"
        s.box(cover, (seat, 38, 34), (s.pick(-1, 1) * (inner - seat) / 2, -depth / 2 - 17, 0), "seat", r=3.5)
    s.piece()
    with s.tilted((0, depth / 2 - 19, 32), -10):
        s.box(cover, (seat, 12, back - 32), (0, 0, 0), "backrest", r=5, rows=[(seats, seat, 0, 0)])
    if s.chance(0.35):
        s.apart()
        s.box(
            s.cloth(CLOTH),
            (21, 8, 20),
            (inner / 2 - 13, depth / 2 - 31, 33),
            "cushions",
            r=4,
            turn=(-20, 0, 0),
            mirror="x",
        )


def bed(s: Sketch) -> None:
    frame, sheet = s.wood(painted=0.4), s.paint("white white white beige", "fabric")
    width, head, low = s.pick(100, 120, 145, 160), s.between(75, 100), s.between(5, 16)
    s.box(frame, (width + 6, 194, 28 - low), (0, 0, low), "frame")
    s.box(frame, (7, 7, low), (width / 2 - 2, 92, 0), "legs", mirror="xy")
    s.apart()
    s.box(sheet, (width, 190, 20), (0, 0, 26), "mattress", r=5)
    length = s.between(125, 142)
    s.box(s.cloth(CLOTH, patterned=0.4), (width + 9, length, 25), (0, length / 2 - 96, 23), "blanket", r=5)
    count = 1 if width < 110 else 2
    pillows = s.pick(sheet, s.cloth(CLOTH))
    s.box(
        pillows,
        (min(width / count - 12, 66), 34, 13),
        (0, 73, 45),
        "pillow" + "s" * (count - 1),
        r=6,
        rows=[(count, width / 2, 0, 0)],
    )
    style = s.pick("panel", "arched", "rails")
    for y, height, name in [(98, head, "headboard"), (-99, 60, "footboard")][: s.between(1, 2)]:
        s.piece()
        half = width / 2 + 4
        if style == "rails":
            s.box(frame, (7, 6, height), (half - 3, y, 0), name, mirror="x")
            s.box(frame, (width, 5, 7), (0, y, height - 8), name)
            s.box(frame, (5, 3, height - 30), (0, y, 25), name, rows=[(7, width / 8, 0, 0)])
        else:
            rise = 14 * (style == "arched")
            crown = [
                (half * x, height - rise * x * x)
                for x in ((1, 0.6, 0.2, -0.2, -0.6, -1) if rise else (1, -1))
            ]
            s.side(frame, [(-half, 0), (half, 0), *crown], 6, (0, y, 0), name)


def chair(s: Sketch) -> None:
    style = s.pick("ladder", "spindle", "padded", "office")
    frame = s.wood(painted=0.5) if style != "office" else s.paint("black grey", "metal")
    seat = s.cloth(CLOTH) if style in ("padded", "office") else frame
    width, height, back = s.between(46, 54), s.between(34, 42), s.between(36, 46)
    s.box(seat, (width, 46, 4 if seat == frame else 8), (0, 0, height), "seat", r=1 if seat == frame else 3)
    if style == "office":
        s.disc(frame, 3, height - 6, (0, 0, height / 2 + 3))
        s.tube(frame, 2.2, [(0, 0, 10), (0, 26, 6)], "base", ring=(5, "z"))
        s.ball(BLACK, 3.2, (0, 25, 3), "wheels", ring=(5, "z"))
    else:
        s.box(frame, (4.5, 4.5, height), (width / 2 - 3.5, 19, 0), "legs", mirror="xy")
        s.box(frame, (2.5, 38, 3), (width / 2 - 3.5, 0, height / 3), "legs", mirror="x")
    s.piece()
    with s.tilted((0, 20, height + 2), -s.between(3, 11)):
        s.box(
            frame,
            (4.5, 4, back),
            (0 if style == "office" else width / 2 - 3.5, 1, 0),
            "backrest" * (seat == frame),
            mirror="x",
        )
        if style == "ladder":
            s.box(frame, (width - 6, 2.5, 7), (0, 0, back * 0.55), "backrest", rows=[(3, 0, 0, back * 0.28)])
        elif style == "spindle":
            s.box(frame, (width, 5, 8), (0, 0.5, back - 7), "backrest")
            s.box(frame, (3, 2, back - 4), (0, 0, 0), "backrest", rows=[(4, width / 5.8, 0, 0)])
        else:
            s.box(seat, (width - 1, 7, back - 8), (0, -1, 11), "backrest", r=3)
    if seat != frame and s.chance(0.5):
        s.apart()
        path = [
            (width / 2, -15, height + 2),
            (width / 2, -15, height + 19),
            (width / 2, -10, height + 22),
            (width / 2, 22, height + 22),
        ]
        s.tube(frame, 2.2, path, "armrests", mirror="x")


def bathtub(s: Sketch) -> None:
    enamel = s.paint("white white white white white white beige pink blue green grey black", "ceramic")
    style, depth, height = s.pick("built-in", "oval", "clawfoot"), s.between(48, 58), s.between(34, 42)
    s.shape, power = ("rectangular", 9) if style == "built-in" else ("oval", s.pick(2.4, 3))
    low = 8 * (style == "clawfoot")
    outside = (
        [(59, 0), (59, height - 3)] if style == "built-in" else [(42, low), (49, low + 6), (56, height - 3)]
    )
    inside = [(60, height - 3), (60, height), (52, height), (46, low + 12), (42, low + 6)]
    s.lathe(enamel, outside + inside, depth=depth, power=power, walls=12)
    metal = s.pick(STEEL, STEEL, BRASS)
    if low:
        s.disc(metal, 2.5, 14, (30, depth * 0.3, 7), "legs", top=4.5, mirror="xy")
    s.apart()
    s.tube(
        metal,
        1.9,
        [
            (56, 0, height),
            (56, 0, height + 13),
            (52, 0, height + 17),
            (45, 0, height + 16),
            (43, 0, height + 11),
        ],
        "tap",
    )
    s.details()
    s.disc(metal, 2.5, 5, (55, 7, height + 2), mirror="y")
    s.disc(BLACK, 2.8, 0.8, (32, 0, low + 6))


def _keys(s: Sketch, width: float, y: float, z: float) -> None:
    """Five octaves, with the black keys in their twos and threes."""
    key = width / 35
    s.box(WHITE, (width, 17, 2), (0, y, z), "keys")
    for count, centre in ((2, -2), (3, 1.5)):
        s.box(
            BLACK,
            (key * 0.6, 10, 1.4),
            (centre * key, y + 3.4, z + 2),
            rows=[(count, key, 0, 0), (5, 7 * key, 0, 0)],
        )


def piano(s: Sketch) -> None:
    case = s.pick(
        s.paint("black black black black white red", "wood"),
        s.paint("black black white", "wood"),
        s.paint("brown", "wood", "grain"),
    )
    style = s.pick("upright", "upright", "grand", "grand", "stage")
    if style == "upright":
        height = s.between(100, 122)
        s.box(case, (146, 34, height), (0, 17, 0))
        s.box(case, (150, 38, 3), (0, 17, height), "lid")
        s.apart()
        s.box(case, (7, 7, 60), (70, -22, 0), "legs", mirror="x")
    elif style == "grand":
        tail = [(-74, 45), (42, 45), (22, 85), (10, 112), (-8, 128), (-35, 133), (-60, 124), (-74, 100)]
        s.plan(case, [(-74, 0), (74, 0), (74, 24), (62, 37), (42, 45), (-74, 45)], 28, (0, 0, 72))
        s.apart()
        s.plan(case, tail, 28, (0, 0, 72))
        s.disc(case, 3.5, 60, (66, -8, 30), "legs", top=6, mirror="x")
        s.disc(case, 3.5, 60, (-32, 112, 30), "legs", top=6)
        s.box(case, (60, 2.5, 22), (0, 14, 86), "music stand", turn=(-15, 0, 0))
        s.box(case, (18, 5, 54), (0, 0, 5))
    else:
        case = s.paint("black black black white grey red", "wood")
        s.box(case, (148, 20, 20), (0, 10, 58))
        s.apart()
        s.box(case, (5, 42, 58), (70, -2, 0), "legs", mirror="x")
        s.box(case, (136, 4, 12), (0, 2, 3))
        s.box(case, (60, 2.5, 24), (0, 10, 78), "music stand", turn=(-15, 0, 0))
    s.piece()
    s.box(case, (148, 27, 9), (0, -13.5, 58))
    _keys(s, 134, -16, 67)
    s.apart()
    s.box(case, (7, 27, 7), (70.5, -13.5, 67), mirror="x")
    s.piece()
    s.box(BRASS, (3.5, 12, 2), (0, -6, 5), "pedals", rows=[(3, 7, 0, 0)])
    s.details()
    if s.chance(0.6):
        at = {"upright": (0, -3, 79), "grand": (0, 12, 88), "stage": (0, 8, 80)}[style]
        s.box(
            PAPER,
            (17, 0.6, 22),
            at,
            "music sheets",
            turn=(-6 if style == "upright" else -15, 0, 0),
            rows=[(2, 18, 0, 0)],
        )


def pillow(s: Sketch) -> None:
    cover, puff = s.cloth(f"{CLOTH} {BRIGHT} white white", patterned=0.4), s.between(12, 17)
    s.shape = "round" if s.chance(0.12) else s.pick("square", "rectangular")
    if s.shape == "round":
        s.lathe(
            cover.plain,
            [
                (4, 5 - puff),
                (22, -puff),
                (40, -0.8 * puff),
                (50, -3),
                (50, 3),
                (40, 0.8 * puff),
                (22, puff),
                (4, puff - 5),
            ],
        )
        s.disc(s.cloth(CLOTH), 6, 2 * puff - 6, (0, 0, 0), "button")
        return
    half = 50 if s.shape == "square" else s.between(30, 37)
    swell = [
        (-50, 1, 0.04),
        (-43, 0.96, 0.45),
        (-26, 0.92, 0.85),
        (0, 0.9, 1),
        (26, 0.92, 0.85),
        (43, 0.96, 0.45),
        (50, 1, 0.04),
    ]
    s.loft(cover, [(x, half * wide, -puff * high, puff * high) for x, wide, high in swell], power=1.8)
    if s.chance(0.3):
        s.ball(s.cloth(CLOTH), 4.5, (50, half, 0), "tassels", mirror="xy")


FAMILIES: dict[str, Family] = {
    family.__name__: family for family in (table, bench, sofa, bed, chair, bathtub, piano, pillow)
}
