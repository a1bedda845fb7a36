"""Things to wear."""

from datasets_etcap.assets.builtin.palette import ANY, BRIGHT, CLOTH
from datasets_etcap.assets.builtin.sketch import (
    BLACK,
    DARK_GLASS,
    RUBBER,
    STEEL,
    WHITE,
    Family,
    Sketch,
    Vector,
)


def _dome(radius: float, height: float) -> list[Vector]:
    return [(radius * r, height * z) for r, z in ((1, 0), (0.96, 0.35), (0.78, 0.68), (0.45, 0.92), (0.1, 1))]


def helmet(s: Sketch) -> None:
    style = s.pick("motorcycle", "motorcycle", "hard hat", "cycling")
    shell = s.paint("yellow yellow orange white blue red" if style == "hard hat" else ANY)
    if style == "motorcycle":
        s.lathe(shell, [(39, -38), (48, -20), *_dome(50, s.about(50))], depth=s.about(111, 0.03))
        s.lathe(BLACK, [(33, -39), (36, -37)], depth=112)
        visor = DARK_GLASS if not shell.is_dark else s.paint("blue orange", "glass")
        s.ball(visor, (43, 38, s.about(25)), (0, -24, 3), "visor")
        s.ball(shell, (38, 36, 15), (0, -26, -26), "chin guard")
        s.disc(STEEL, 6, 101, (0, -2, 2), turn=(0, 90, 0))
        return
    height = s.about(48, 0.16)
    s.lathe(shell, [(42, 14), *_dome(46, height)], depth=118)
    if style == "hard hat":
        s.lathe(shell, [(53, 0), (53, 2), (42, 6), (40, 0.2)], (0, -6, 0), "brim", depth=126)
        s.arc(shell, 4, (53, height - 1), (0, 0, 2), "ridge", turn=(0, 0, 90), breadth=7)
    else:
        vents = BLACK if not shell.is_dark else STEEL
        for x, radii in ((8, (54, height)), (25, (46, 0.86 * height))):
            for span in ((28, 80), (100, 152)):
                s.arc(
                    vents, 2.5, radii, (x, 0, 0), "vents", span=span, turn=(0, 0, 90), breadth=4, mirror="x"
                )
        s.arc(BLACK, 2.5, (45, 53), (0, 0, 0), span=(0, 360), turn=(90, 0, 0))
        s.ball(BLACK, (33, 22, 2.5), (0, -49, 8), "visor", turn=(10, 0, 0))
        s.piece()
        s.arc(BLACK, 1.4, (41, 38), (0, 0, 3), "strap", span=(180, 360), breadth=4)


def cap(s: Sketch) -> None:
    cloth, style = s.cloth(f"{CLOTH} black"), s.pick("baseball", "baseball", "baseball", "peaked")
    height, reach = s.between(52, 62), s.between(48, 56)
    if style == "baseball":
        peak = s.pick(cloth, cloth, s.cloth(CLOTH))
        s.lathe(cloth, [(44, 22), *_dome(50, height)], part="crown")
        s.ball(peak, (4.9, 4.9, 3), (0, 0, height))
        s.ball(s.cloth(f"white white {BRIGHT}"), (12, 3, 10), (0, -45, 26), "badge", turn=(-20, 0, 0))
    else:
        peak = BLACK
        s.lathe(cloth, [(42, 22), (46, 0), (46, 20), (56, 36), (52, 42), (10, 46)], part="crown")
        s.lathe(s.cloth("black red yellow"), [(46.8, 4), (46.8, 16)], part="band")
        s.dial(s.paint("yellow", "metal"), 7, 5, (0, -49, 24), "badge")
        reach -= 20
    s.piece()
    half = [(43, -24), (43, -30 - reach * 0.6), (33, -38 - reach * 0.88), (13, -42 - reach)]
    s.plan(
        peak,
        [*half, *((-x, y) for x, y in reversed(half)), (-25, -39), (0, -46), (25, -39)],
        3,
        (0, 0, 1.5),
        "peak",
    )


def shoe(s: Sketch) -> None:
    """Its toe points towards +x."""
    style = s.pick("trainer", "trainer", "trainer", "boot", "brogue")
    upper = (
        s.paint(f"{ANY} white", "fabric")
        if style == "trainer"
        else s.paint("black black brown brown brown beige red", "leather")
    )
    sole, lift = (WHITE, 0) if style == "trainer" else (RUBBER, 4)
    stations = [
        (-50, 6, 33),
        (-44, 13, 37),
        (-28, 15, 34),
        (-8, 16, 38),
        (14, 18.5, 26),
        (34, 16.5, 20),
        (45, 11, 16),
        (49, 4, 11),
    ]
    wide = s.about(1)
    stations = [(x, half * wide, top) for x, half, top in stations]
    s.loft(upper, [(x, half, 2 + lift, top + lift) for x, half, top in stations], power=3)
    outline = [(x * 1.03, half + 1) for x, half, _ in stations]
    s.plan(sole, [*outline, *((x, -y) for x, y in reversed(outline))], 7, (0, 0, 3.5 + lift), "sole")
    if lift:
        s.box(sole, (24, 25, lift + 1), (-35, 0, 0), "heel", r=1)
    laces = s.pick(WHITE, WHITE, BLACK) if style == "trainer" else s.paint("black beige", "fabric")
    s.box(laces, (2.6, 17, 2), (4, 0, 30.8 + lift), "laces", rows=[(4, 6, 0, -3.2)], turn=(0, 28, 0))
    if style == "trainer":
        s.box(
            s.paint(f"white black {BRIGHT}"),
            (3.4, 34.4 * wide, 17),
            (-12, 0, 10),
            "stripes",
            rows=[(3, 7, 0.2, 0)],
            turn=(0, 20, 0),
        )
    collar = s.between(62, 76) if style == "boot" else 39 + lift
    if style == "boot":
        s.piece()
    s.lathe(upper, [(20, 24), (20.5, collar), (17.5, collar), (17, collar - 2)], (-28, 0, 0), depth=70 * wide)
    s.lathe(BLACK, [(17, collar - 2.5), (17.2, collar - 0.6)], (-28, 0, 0), depth=70 * wide)


FAMILIES: dict[str, Family] = {family.__name__: family for family in (helmet, cap, shoe)}
