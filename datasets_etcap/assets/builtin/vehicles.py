"""Toy vehicles. Each heads towards +x."""

from datasets_etcap.assets.builtin.palette import ANY, BRIGHT
from datasets_etcap.assets.builtin.sketch import (
    BLACK,
    BLUE_GLASS,
    BRASS,
    DARK_GLASS,
    FACING_RIGHT,
    GREY,
    LAMP,
    RED,
    RUBBER,
    STEEL,
    WHITE,
    Family,
    Sketch,
    symmetric,
)
from datasets_etcap.assets.primitives.primitive import Paint


def _wheels(s: Sketch, radius: float, y: float, count: int, pitch: float) -> None:
    rows = [(count, pitch, 0, 0)]
    s.dial(RUBBER, radius, 6, (0, y, radius), "wheels", rows=rows, mirror="y")
    s.dial(STEEL, radius * 0.48, 7, (0, y, radius), rows=rows, mirror="y")


def _glazing(body: Paint) -> Paint:
    return BLUE_GLASS if body.is_dark else DARK_GLASS


def car(s: Sketch) -> None:
    body, width, wheel = s.paint(f"{ANY} red", "metal"), s.between(40, 46), s.between(9, 11)
    style = s.pick("saloon", "saloon", "hatchback", "pickup", "racer")
    cabin, x, rise, taper = {
        "saloon": (58.0, -5, 14.0, 58),
        "hatchback": (68, -13, 17, 72),
        "pickup": (36, 8, 16, 68),
        "racer": (52, -5, 11, 45),
    }[style]
    cabin, rise = s.about(cabin, 0.08), s.about(rise)
    belt = s.between(18, 20) if style == "racer" else s.between(21, 25)
    s.box(body, (100, width, belt - 6), (0, 0, 6), r=s.between(3, 6))
    _wheels(s, wheel, width / 2 - 1.5, 2, s.between(58, 64))
    s.box(LAMP, (2, 8, 4), (49.4, width / 2 - 9, belt - 9), "headlights", mirror="y")
    s.box(RED, (2, 8, 3.5), (-49.4, width / 2 - 9, belt - 9), mirror="y")
    if style == "pickup":
        s.box(BLACK, (32, width - 10, 1), (-28, 0, belt - 0.5))
    s.piece()
    s.box(_glazing(body), (cabin, width - 5, rise), (x, 0, belt - 1), "windows", top=(taper, 82))
    roof = body if s.chance(0.8) else s.paint("white black", "metal")
    s.box(roof, (cabin * taper / 100 + 2, width * 0.82 - 2, 2.2), (x, 0, belt + rise - 1.5), "roof", r=1)
    s.box(body, (3.5, width - 4, rise), (x, 0, belt - 1), top=(100, 82))
    if style == "racer":
        s.box(s.pick(body, BLACK), (9, width, 2), (-45, 0, belt + 5), "spoiler")
        s.box(BLACK, (3, 2, 7), (-44, 11, belt - 1), mirror="y")


def bus(s: Sketch) -> None:
    style = s.pick("city", "city", "school", "double-decker")
    body = s.paint(
        {"school": "yellow yellow yellow orange blue", "double-decker": f"red red red {ANY}"}.get(style, ANY),
        "metal",
    )
    decks, length = 1 + (style == "double-decker"), 86 if style == "school" else 100
    height, x, glass, panes = s.between(14, 18) + 15 * decks, length / 2 - 50, _glazing(body), s.between(5, 7)
    s.box(body, (length, 27, height), (x, 0, 4), r=2.5)
    _wheels(s, s.about(7), 11.5, 2, s.between(54, 66))
    pitch, storeys = (length - 8) / panes, (decks, 0, 0, 16)
    s.box(
        glass, (pitch - 2.5, 27.8, 9), (x, 0, 12 + 8 * decks), "windows", rows=[(panes, pitch, 0, 0), storeys]
    )
    s.box(glass, (length + 0.8, 21, 10), (x, 0, 11 + 8 * decks), "windows", rows=[storeys])
    s.box(s.paint("white black"), (length - 6, 27.6, 2), (x, 0, 15), "stripe")
    s.box(LAMP, (2, 5, 3), (49.6, 8, 9), "headlights", mirror="y")
    s.box(s.pick(WHITE, GREY), (12, 13, 2), (x, 0, height + 3.6), rows=[(2, 40, 0, 0)])
    if style == "school":
        s.piece()
        s.box(body, (18, 24, 14), (41, 0, 4), "bonnet", r=2.5)


def train(s: Sketch) -> None:
    body, trim = s.paint(f"{ANY} black green", "metal"), s.paint("red black yellow", "metal")
    style, glass = s.pick("steam", "steam", "goods", "express"), _glazing(body)
    if style == "express":
        nose = [(0, 7.5, 3, 20), (30, 7.5, 3, 20), (40, 6.5, 3, 15), (50, 3, 3, 7)]
        s.loft(body, nose, power=4)
        s.box(body, (23, 15, 17), (-26, 0, 3), "carriages", r=2.5, rows=[(2, 25.5, 0, 0)])
        s.box(BLACK, (60, 10, 13), (-15, 0, 4))
        s.box(glass, (4.6, 15.6, 4.5), (-13, 0, 12), "windows", rows=[(3, 25.5, 0, 0), (3, 6.8, 0, 0)])
        s.ball(glass, (6.5, 5, 2), (35, 0, 17), "windows", turn=(0, 26, 0))
        s.box(trim, (82, 15.5, 2), (-8, 0, 8), "stripe")
        s.dial(BLACK, 3.4, 15.8, (-11, 0, 3.4), "wheels", rows=[(7, 11.5, 0, 0)])
        return
    wagon = style == "goods"
    front, radius = 50 + 22 * wagon, s.between(11, 13)
    s.box(BLACK, (92 + 52 * wagon, 24, 5), (2 - 4 * wagon, 0, 10))
    s.disc(body, radius, 56, (front - 33, 0, 15 + radius), "boiler", turn=FACING_RIGHT)
    s.disc(BRASS, radius + 0.6, 2, (front - 24, 0, 15 + radius), turn=FACING_RIGHT, rows=[(2, 22, 0, 0)])
    s.side(trim, [(-8, 2), (4, 2), (-6, 14), (-8, 14)], 25, (front, 0, 0))
    s.dial(trim, 9.5, 29, (front - 50, 0, 9.5), "wheels", rows=[(4, 21, 0, 0)])
    s.dial(STEEL, 3, 31, (front - 50, 0, 9.5), rows=[(4, 21, 0, 0)])
    s.piece()
    s.box(body, (s.about(29), 27, 34), (front - 75, 0, 15), "cab")
    s.box(glass, (16, 27.8, 11), (front - 75, 0, 34), "windows")
    s.box(s.pick(BLACK, trim), (36, 31, 3.5), (front - 75, 0, 49), "roof", r=1.5)
    s.apart()
    s.disc(BLACK, 4, 18, (front - 16, 0, 22 + 2 * radius), "chimney", top=s.about(6.5, 0.3))
    s.ball(BRASS, 5, (front - 42, 0, 16 + 2 * radius), "dome")
    if wagon:
        s.piece()
        s.box(s.pick(body, s.paint(BRIGHT, "metal")), (48, 27, 20), (-52, 0, 15), "wagon")
        s.ball(BLACK, (21, 11, 6), (-52, 0, 35))
        s.dial(trim, 7, 29, (-52, 0, 7), "wheels", rows=[(2, 28, 0, 0)])


def motorcycle(s: Sketch) -> None:
    body, style = s.paint(f"{BRIGHT} red white black", "metal"), s.pick("sports", "cruiser", "scooter")
    wheel = s.about(11 if style == "scooter" else 15)
    pair = [(2, 66, 0, 0)]
    s.arc(
        RUBBER, 3.2, (wheel - 1, wheel - 1), (0, 0, wheel + 2), "wheels", span=(0, 360), breadth=4, rows=pair
    )
    s.dial(STEEL, 4.5, 6, (0, 0, wheel + 2), rows=pair)
    s.box(STEEL, (2 * wheel - 4, 1.5, 2), (0, 0, wheel + 1), rows=pair)
    s.box(STEEL, (2, 1.5, 2 * wheel - 4), (0, 0, 4), rows=pair)
    s.arc(
        body,
        1.8,
        (wheel + 5, wheel + 5),
        (0, 0, wheel + 2),
        "mudguards",
        span=(35, 160),
        breadth=6,
        rows=pair,
    )
    s.tube(STEEL, 1.6, [(33, 5, wheel + 2), (20, 5, 54)], mirror="y")
    s.dial(LAMP, 4, 9, (29, 0, 45), "headlight")
    if style == "scooter":
        s.side(
            body,
            [
                (-42, 22),
                (-16, 9),
                (17, 9),
                (27, 28),
                (25, 50),
                (18, 50),
                (11, 16),
                (-4, 16),
                (-4, 35),
                (-36, 35),
            ],
            19,
        )
    else:
        s.box(GREY, (25, 16, 17), (-1, 0, 12), "engine", r=2)
        s.ball(body, (s.about(17), s.about(10.5), s.about(9.5)), (6, 0, 39), "fuel tank")
        s.side(body, [(-44, 41), (-14, 22), (-4, 24), (0, 37), (-18, 36)], 17)
        s.tube(STEEL, 2.4, [(6, -9, 14), (-16, -10, 13), (-42, -10, 20)], "exhaust pipe")
        if style == "sports":
            s.side(body, [(2, 11), (14, 11), (19, 32), (36, 39), (24, 52), (8, 34)], 21, part="fairing")
    s.box(s.paint("black black brown", "leather"), (28, 15, 6), (-21, 0, 36), "seat", r=2.5)
    s.apart()
    s.tube(BLACK, 1.8, [(15, -18, 57), (20, -7, 54), (20, 7, 54), (15, 18, 57)], "handlebars")


def airplane(s: Sketch) -> None:
    body = s.paint(f"{ANY} white white grey", "metal")
    accent, wings = s.paint(BRIGHT, "metal"), body if s.chance(0.85) else s.paint(ANY, "metal")
    style = s.pick("airliner", "airliner", "fighter", "propeller", "biplane")
    r, span, sweep, chord = {
        "airliner": (6.5, s.between(42, 50), s.between(16, 26), 24),
        "fighter": (5.5, s.between(30, 37), 42, 48),
        "propeller": (8, s.between(50, 58), 3, 22),
        "biplane": (8, s.between(46, 54), 0, 20),
    }[style]
    r, sweep = s.about(r), sweep + s.between(-2, 2)
    jet = style in ("airliner", "fighter")
    tip = 0.15 if jet else 0.7
    s.loft(
        body,
        [
            (-50, 1.8, 0.5, 4.5),
            (-22, r * 0.9, -r * 0.9, r),
            (28, r, -r, r),
            (41, r * 0.75, -r * 0.85, r * 0.65),
            (50, r * tip, -r * tip - 1, r * tip - 1),
        ],
    )
    if style == "airliner":
        s.box(_glazing(body), (2, 2 * r - 0.5, 2), (4, 0, 0.6), "windows", rows=[(10, 5, 0, 0)])
        s.ball(_glazing(body), (4, 4.2, 2), (41, 0, 2.8), "windows")
    else:
        s.ball(
            s.pick(BLUE_GLASS, _glazing(body)), (12, r * 0.62, 5), (22 if jet else 4, 0, r - 0.5), "cockpit"
        )
    s.piece()
    lead, storeys = 16 if jet else 32, 1 + (style == "biplane")
    outline = symmetric(
        [
            (lead, 0),
            (lead - sweep, span),
            (lead - sweep - (8 if jet else 15 + 5 * (storeys - 1)), span),
            (lead - chord, 0),
        ]
    )
    s.plan(wings, outline, 2.4, (0, 0, -4 + 8 * storeys - 7), "wings", rows=[(storeys, 0, 0, 20)])
    if style == "airliner":
        s.disc(s.pick(accent, STEEL), 3.8, 13, (8, 18, -6), "engines", turn=FACING_RIGHT, mirror="y")
    if storeys > 1:
        s.box(BLACK, (1.8, 1.8, 20), (22, span - 12, -5), mirror="y", rows=[(2, 11, 0, 0)])
    if not jet:
        s.dial(RUBBER, 4.5, 3, (27, 11, -13), "wheels", mirror="y")
        s.tube(STEEL, 1.1, [(27, 10, -13), (25, 4, -4)], mirror="y")
    s.piece()
    s.plan(wings, symmetric([(-34, 0), (-44, 18), (-50, 18), (-48, 0)]), 2, (0, 0, 3))
    s.side(s.pick(accent, accent, body), [(-29, 4), (-44, 23), (-51, 23), (-48, 3)], 2.2, part="tail")
    if not jet:
        s.apart()
        s.ball(s.pick(BLACK, accent), (1.5, 17, 3), (51, 0, -1), "propeller", turn=(s.between(0, 60), 0, 0))


def vessel(s: Sketch) -> None:
    hull, style = s.paint(f"{ANY} brown white"), s.pick("sailing", "tug", "liner", "speedboat")
    beam, height = 12 if style == "liner" else s.between(16, 20), s.between(13, 17)
    outline = symmetric(
        [(50, 0), (38, beam * 0.5), (20, beam * 0.9), (-5, beam), (-35, beam * 0.9), (-48, beam * 0.65)]
    )
    s.loft(
        hull,
        [
            (-47, beam * 0.66, 3, height),
            (-32, beam * 0.92, 0, height),
            (-5, beam, 0, height),
            (20, beam * 0.9, 0, height),
            (37, beam * 0.48, 3, height),
            (48, 1, height - 5, height),
        ],
        part="hull",
        power=3.5,
    )
    s.plan(hull, outline, 5, (0, 0, height - 1), "hull")
    s.plan(
        s.pick(s.wood(), WHITE, hull),
        [(0.86 * x, 0.74 * y) for x, y in outline],
        1,
        (-1, 0, height + 1.4),
        "deck",
    )
    s.piece()
    cabin, deck = s.pick(WHITE, WHITE, hull), height + 1
    if style == "sailing":
        sails = s.paint(f"beige beige beige {BRIGHT}", "fabric")
        s.tube(BLACK, 0.9, [(6, 0, deck + 7), (-38, 0, deck + 7)])
        s.disc(s.wood(), 1.5, 70, (6, 0, deck + 35), "mast")
        s.side(sails, [(4, 8), (4, 68), (-36, 8)], 1.2, (0, 0, deck), "sails")
        s.side(sails, [(9, 6), (42, 4), (9, 58)], 1.2, (0, 0, deck), "sails")
    elif style == "speedboat":
        s.box(BLUE_GLASS, (14, beam * 1.4, 9), (10, 0, deck), "windscreen", top=(20, 80))
        s.box(
            s.paint("red beige black", "leather"),
            (8, beam * 1.2, 6),
            (-15, 0, deck),
            "seats",
            r=2,
            rows=[(2, 16, 0, 0)],
        )
        s.box(BLACK, (9, 9, 16), (-48, 0, deck - 7), "motor", r=2)
    else:
        length, rise = (60, 8) if style == "liner" else (36, 13)
        for level in range(2):
            at, size = (
                (-5 + 5 * level, 0, deck + rise * level),
                (length * (1 - 0.36 * level), beam * (1.3 - 0.25 * level)),
            )
            s.box(cabin, (*size, rise), at, "cabin")
            s.box(
                DARK_GLASS,
                (4, size[1] + 0.8, 3.6),
                (*at[:2], at[2] + rise - 5.5),
                "windows",
                rows=[(size[0] // 7, 6.6, 0, 0)],
            )
        funnels = 1 if style == "tug" else s.between(2, 3)
        s.disc(
            s.paint("red yellow black orange"),
            4.2,
            14,
            (-1, 0, deck + 2 * rise + 6),
            "funnel" + "s" * (funnels > 1),
            rows=[(funnels, 13, 0, 0)],
        )


def rocket(s: Sketch) -> None:
    body, accent = s.paint(f"white white white white {ANY}", "metal"), s.paint(BRIGHT, "metal")
    style, r = s.pick("retro", "slim", "boosted"), s.between(8, 10)
    if style == "retro":
        r += 5
        s.lathe(body, [(r * 0.55, 10), (r * 0.9, 26), (r, 46), (r * 0.92, 64), (r * 0.72, 78)])
    else:
        s.lathe(body, [(r, 8), (r, 60), (r * 0.72, 66), (r * 0.72, 78)])
        s.disc(s.pick(BLACK, accent), r + 0.4, 4, (0, 0, 44), "stripes", rows=[(2, 0, 0, 22)])
    s.lathe(accent, [(r * 0.72, 78), (r * 0.48, 89), (0.4, 100)], part="nose cone")
    s.disc(GREY, r * 0.75, 9, (0, 0, 6.5), "nozzle", top=r * 0.45)
    if style == "retro":
        s.dial(BLUE_GLASS, 5.5, 2 * r + 1, (0, 0, 55), "porthole")
    if style == "boosted":
        s.lathe(body, [(4.8, 3), (4.8, 36), (0.4, 48)], (0, r + 4, 0), "boosters", mirror="y")
    s.piece()
    fins = 2 if style == "boosted" else s.between(3, 4)
    s.side(
        accent,
        [(r * 0.5, 12), (r + s.about(13, 0.25), 0), (r + 12, s.about(15, 0.4)), (r * 0.7, s.about(36))],
        2.2,
        part="fins",
        ring=(fins, "z"),
    )


def skateboard(s: Sketch) -> None:
    deck, half = s.paint(f"{ANY} brown beige", "wood"), s.between(11, 14)
    style = s.pick("street", "street", "cruiser", "longboard")
    kick, point = (0.4 if style == "longboard" else 5), (1 if style == "street" else 0.55)
    stations = [
        (-50, 0.35, kick),
        (-46, 0.8, kick * 0.66),
        (-36, 1, 0),
        (0, 1, 0),
        (34, 0.5 + point / 2, 0),
        (45, 0.8 * point, kick * 0.6 * point),
        (50, 0.35 * point, kick * point),
    ]
    s.loft(deck, [(x, half * wide, 10 + z, 12.2 + z) for x, wide, z in stations], part="deck", power=8)
    s.box(s.paint(ANY, "wood"), (52, s.pick(3, 7), 2.7), (0, 0, 9.75), "stripe")
    s.dial(
        s.paint("white white yellow red orange green black", "rubber"),
        4.4,
        5,
        (29, half - 1, 4.4),
        "wheels",
        mirror="xy",
    )
    s.box(STEEL, (4, 2 * half - 5, 6.6), (29, 0, 3.4), "trucks", top=(160, 30), mirror="x")


FAMILIES: dict[str, Family] = {
    family.__name__: family for family in (car, bus, train, motorcycle, airplane, vessel, rocket, skateboard)
}
