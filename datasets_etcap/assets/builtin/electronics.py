"""Devices. Flat ones lie on their backs."""

from datasets_etcap.assets.builtin.palette import ANY, BRIGHT, DEVICE
from datasets_etcap.assets.builtin.sketch import (
    BLACK,
    BLUE_GLASS,
    BRASS,
    DARK_GLASS,
    FACING_FRONT,
    FACING_RIGHT,
    GREEN,
    GREY,
    LCD,
    RED,
    STEEL,
    WHITE,
    Family,
    Sketch,
)
from datasets_etcap.assets.primitives.primitive import Paint


def _keycaps(s: Sketch, shell: Paint) -> Paint:
    """Keys that stand out from their shell."""
    return s.pick(GREY, GREY, WHITE) if shell.is_dark else BLACK


def _screen(s: Sketch, pattern: str) -> Paint:
    return s.paint("blue blue blue blue green purple orange black", "glass", pattern)


def remote_control(s: Sketch) -> None:
    shell, width = s.paint("black black black black grey grey white"), s.between(24, 30)
    keys, pad = _keycaps(s, shell), s.between(-2, 14)
    s.box(shell, (width, 100, 9), r=s.pick(2, 4.4))
    s.box(keys, (width - 12, 28, 0.6), (0, -26, -0.3))  # the battery cover
    s.disc(RED, 3, 2, (-6, 42, 9), "power button")
    s.disc(keys, 8.6, 2, (0, pad, 9), "buttons")
    s.disc(shell, 3.6, 2.8, (0, pad, 9))
    s.box(keys, (4.6, 3.8, 2), (0, pad - 30, 8.2), "buttons", rows=[(3, 7, 0, 0), (s.between(3, 4), 0, 7, 0)])
    s.box(keys, (4.6, 3.4, 2), (0, 33, 8.2), "buttons", rows=[(3, 7, 0, 0)])
    for index, colour in enumerate(("d42222", "36b24d", "f2d024", "2a62d4")):
        s.box(Paint(colour, "rubber"), (3.8, 3.4, 2), (5 * index - 7.5, pad + 13, 8.2))


def mobile_phone(s: Sketch) -> None:
    shell, style = (
        s.paint(f"{DEVICE} black pink {s.pick(*BRIGHT.split())}"),
        s.pick("touch", "touch", "touch", "keypad"),
    )
    width = s.between(46, 53)
    if style == "touch":
        s.lathe(
            shell, [(width / 2 - 0.8, 0), (width / 2, 3), (width / 2 - 0.8, 6)], depth=10000 / width, power=12
        )
        chin = s.pick(12, 22)
        s.box(_screen(s, "icons"), (width - 8, 100 - chin, 0.8), (0, 0, 5.6), "screen")
        s.box(BLACK, (15, 17, 1.2), (width / 2 - 12, 35, -0.6), r=0.5)
        s.disc(STEEL, 2.8, 1, (width / 2 - 12, 35, -0.4), rows=[(2, 0, 7.5, 0)])
        s.disc(STEEL, 4.5, 0.6, (0, 0, 0))
    else:
        s.box(shell, (width - 3, 92, 11), r=5)
        s.box(s.pick(LCD, _screen(s, "desktop")), (width - 15, 34, 0.8), (0, 20, 10.6), "screen")
        s.box(
            _keycaps(s, shell), (8.5, 5.5, 1.6), (0, -21, 10.4), "keys", rows=[(3, 11, 0, 0), (4, 0, 8.5, 0)]
        )
        s.disc(BLACK, 3, 16, (width / 2 - 10, 51, 5.5), "aerial", turn=FACING_FRONT)


def telephone(s: Sketch) -> None:
    shell, style = s.paint(f"{DEVICE} beige red green yellow"), s.pick("rotary", "buttons", "office")
    if style == "office":
        s.plan(shell, [(0, -40), (0, 40), (-30, 40), (-11, -40)], s.between(84, 96), turn=FACING_RIGHT)
        with s.tilted((0, 0, 20.5), 13):
            s.box(
                _keycaps(s, shell),
                (9, 6.5, 2.5),
                (17, -13, -0.5),
                "buttons",
                rows=[(3, 13, 0, 0), (4, 0, 10.5, 0)],
            )
            s.box(LCD, (38, 16, 1.5), (17, 24, -0.5), "display")
            s.piece()
            s.box(shell, (23, 23, 13), (-29, 0, 0), "handset", r=5, rows=[(2, 0, 62, 0)])
            s.box(shell, (17, 78, 9), (-29, 0, 9), "handset", r=4)
        s.apart()
        s.tube(BLACK, 2.2, [(-30, -42, 17), (-42, -49, 6), (-54, -36, 3), (-53, -8, 3), (-43, 6, 6)], "cord")
        return
    s.box(shell, (s.about(70), 76, 36), r=s.between(2, 6), top=(s.between(60, 78), 42))
    with s.tilted((0, -27.5, 18), 58):
        if style == "rotary":
            s.disc(_keycaps(s, shell) if s.chance(0.4) else WHITE, 17, 4, (0, 0, 0), "dial")
            s.disc(STEEL, 6, 5.4, (0, 0, 0))
            for x, y in ((11.5, 0), (5.8, 10), (5.8, -10)):
                s.disc(shell, 3.2, 4.8, (x, y, 0), mirror="x")
        else:
            s.box(
                _keycaps(s, shell), (8, 5.5, 4), (0, 0, -1.5), "buttons", rows=[(3, 11, 0, 0), (4, 0, 7.6, 0)]
            )
    s.box(shell, (5, 14, 12), (16, 2, 34), mirror="x")
    s.piece()
    s.arc(shell, s.about(5.5), (39, s.about(13)), (0, 2, 39), "handset", span=(10, 170), breadth=7)
    s.lathe(shell, [(13, 0), (13, 6), (7, 15)], (38, 2, 29), "handset", mirror="x")
    s.apart()
    s.tube(BLACK, 2.2, [(-44, 2, 32), (-51, 2, 18), (-46, 2, 4), (-32, 2, 5)], "cord")


def camera(s: Sketch) -> None:
    shell, style = s.paint(f"{DEVICE} black black"), s.pick("reflex", "reflex", "compact", "vintage")
    height, reach, radius = (
        s.between(54, 62),
        s.between(12, 20) if style == "compact" else s.between(28, 46),
        s.between(20, 24),
    )
    s.box(shell, (100, 32, height), r=s.between(3, 6))
    s.box(_screen(s, "desktop"), (56, 1, height - 22), (8, 16, 10), "screen")
    s.disc(s.pick(RED, STEEL), 4.8, 5, (-34, 0, height + 1), "shutter button")
    s.box(WHITE, (15, 1.5, 8), (35, -16, height - 15), "flash")
    if style == "vintage":
        s.box(STEEL, (101, 33, 13), (0, 0, height - 12), r=2)
        s.disc(STEEL, 8, 6, (32, 0, height + 3))
    if style == "reflex":
        s.box(shell, (38, 32, 15), (5, -1, height - 1), "viewfinder", r=2, top=(55, 70))
        s.box(BLACK, (22, 22, height - 4), (-38, -16, 1), "grip", r=7)
    s.piece()
    s.dial(
        BLACK if style != "compact" else STEEL, radius, reach, (5, -15 - reach / 2, height / 2 - 1), "lens"
    )
    s.dial(STEEL, radius + 1, 3.5, (5, -11 - reach, height / 2 - 1))
    s.ball(
        s.pick(BLUE_GLASS, Paint("27407a", "glass")),
        (radius * 0.6, 2.5, radius * 0.6),
        (5, -15 - reach, height / 2 - 1),
    )


def headphones(s: Sketch) -> None:
    shell, pads = s.paint(f"{DEVICE} {ANY}"), s.paint("black black grey white", "leather")
    cup, rise, span = s.between(18, 24), s.between(54, 64), s.between(34, 40)
    s.arc(shell, 2.6, (span + 5, rise), (0, 0, 8), "headband", breadth=s.between(6, 9))
    s.arc(pads, 3, (span + 2, rise - 3.5), (0, 0, 8), "headband", span=(55, 125), breadth=6)
    s.apart()
    s.lathe(
        shell, [(cup, -4), (cup, 4), (cup * 0.7, 11)], (span, 0, 0), "ear cups", turn=FACING_RIGHT, mirror="x"
    )
    s.details()
    s.lathe(
        pads,
        [(cup * 0.5, -8), (cup * 0.8, -13), (cup, -10), (cup, -4)],
        (span, 0, 0),
        "ear pads",
        turn=FACING_RIGHT,
        mirror="x",
    )
    if s.chance(0.25):
        s.apart()
        s.tube(BLACK, 1.8, [(span + 6, -8, -4), (span, -32, -12), (14, -42, -14)], "mouthpiece")


def keyboard(s: Sketch) -> None:
    shell = s.paint(f"{DEVICE} white beige")
    keys = _keycaps(s, shell) if s.chance(0.7) else shell
    s.shape, columns = "rectangular", s.pick(11, 11, 14)
    pitch, depth = 94 / (columns + 3.5 * (columns == 11)), s.between(37, 42)
    x = pitch * columns / 2 - 47
    s.box(shell, (100, depth, 3.5), r=1.4)
    s.box(_keycaps(s, shell), (8, 4, 0.8), (40, depth / 2 - 6, -0.6), mirror="xy")
    if keys == shell:
        s.box(_keycaps(s, shell), (95, 33, 0.5), (0, 0, 3.3))
    key = (pitch - 1.3, 5.2, 2.2)
    s.box(keys, key, (x, 3.3, 3.4), "keys", rows=[(columns, pitch, 0, 0), (4, 0, 6.6, 0)])
    s.box(keys, (pitch * (columns - 4) - 1.3, 5.2, 2.2), (x, -13.2, 3.4), "keys")
    s.box(keys, key, (x, -13.2, 3.4), "keys", rows=[(2, pitch * (columns - 2), 0, 0), (2, pitch, 0, 0)])
    if columns == 11:
        s.box(keys, key, (47 - 1.5 * pitch, 0, 3.4), "keys", rows=[(3, pitch, 0, 0), (5, 0, 6.6, 0)])


def display(s: Sketch) -> None:
    shell, style = (
        s.paint("black black black black grey grey white white"),
        s.pick("round", "plate", "feet", "tube"),
    )
    height, bezel, low = (
        s.between(56, 72),
        s.between(3, 6),
        7 if style in ("feet", "tube") else s.between(14, 22),
    )
    if style == "tube":
        height, bezel, shell = 80, 9, s.paint("beige beige grey white black")
        s.box(shell, (92, 72, 48), (0, 4, low + 40), top=(62, 62), turn=(-90, 0, 0))
    depth = 14 if style == "tube" else 5
    s.box(shell, (100, depth, height), (0, 0, low), "frame", r=2)
    s.box(
        _screen(s, "desktop") if s.chance(0.8) else DARK_GLASS,
        (100 - 2 * bezel, 1, height - 2 * bezel),
        (0, -depth / 2, low + bezel),
        "screen",
    )
    s.piece()
    stand = s.pick(shell, shell, STEEL)
    if style == "feet":
        s.box(stand, (5, 34, low + 2), (34, 0, 0), "stand", top=(100, 16), mirror="x")
        return
    s.box(stand, (13, 5, low + height / 2), (0, 5 + 10 * (style == "tube"), 1), "stand")
    if style == "plate":
        s.box(stand, (48, 32, 3), (0, 2, 0), "stand", r=1.2)
    else:
        s.disc(stand, 22 + 8 * (style == "tube"), 3, (0, 2 + 12 * (style == "tube"), 1.5), "stand")


def laptop(s: Sketch) -> None:
    shell, depth = s.paint(f"{DEVICE} grey grey pink", s.pick("metal", "plastic")), s.between(64, 72)
    keys = _keycaps(s, shell)
    s.box(shell, (100, depth, s.pick(3.6, 4)), r=1.6)
    s.box(keys, (6.6, 6, 1.4), (0, depth / 2 - 23, 3.4), "keys", rows=[(11, 8, 0, 0), (4, 0, 7.6, 0)])
    s.box(GREY, (28, 16, 0.8), (0, 13 - depth / 2, 3.4), "touchpad")
    s.piece()
    with s.tilted((0, depth / 2 - 1, 3), -s.between(5, 30)):
        s.box(shell, (100, 2.8, depth - 2), (0, 0, 0), "lid", r=1.3)
        s.box(_screen(s, "desktop"), (91, 0.8, depth - 12), (0, -1.4, 6), "screen")
        s.dial(s.pick(WHITE, STEEL), 5.5, 0.8, (0, 1.4, depth / 2))


def loudspeaker(s: Sketch) -> None:
    shell = s.paint(DEVICE) if s.chance(0.65) else s.wood()
    style, depth = s.pick("bookshelf", "bookshelf", "column", "woofer", "portable"), s.between(50, 64)
    width, height, cones = {
        "bookshelf": (62, 100, [(0, 33, 25), (0, 79, 13)]),
        "column": (62, 124, [(0, 27, 21), (0, 72, 21), (0, 108, 9)]),
        "woofer": (80, 82, [(0, 41, 33)]),
        "portable": (110, 54, [(-27, 27, 21), (27, 27, 21)]),
    }[style]
    depth -= 16 * (style == "portable")
    s.box(shell, (width, depth, height), r=s.pick(1, 2.5, 5))
    if s.chance(0.4):
        s.box(BLACK, (width - 7, 1.6, height - 7), (0, -depth / 2, 3.5), "front panel")
    s.box(BLACK, (20, 1.6, 14), (0, depth / 2, 12))
    s.dial(RED, 2.4, 3, (4, depth / 2 + 1, 19), mirror="x")
    ring, cone = s.pick(STEEL, GREY, BRASS), s.pick(BLACK, BLACK, BLACK, WHITE)
    s.dial(ring, 11, 2, (0, depth / 2, height - 15))  # the bass port
    s.dial(BLACK, 8.5, 3, (0, depth / 2, height - 15))
    if s.chance(0.7):  # passive radiators
        for paint, radius, proud in ((ring, 0.36, 2), (cone, 0.3, 3), (GREY, 0.1, 4)):
            s.disc(paint, radius * depth, width + proud, (0, 0, cones[0][1]), turn=FACING_RIGHT)
    for x, z, radius in cones:
        at = (x, -depth / 2, z)
        s.lathe(
            ring,
            [(radius, 0), (radius * 0.94, 3), (radius * 0.82, 3), (radius * 0.8, 0.5)],
            at,
            turn=FACING_FRONT,
        )
        s.dial(cone, radius * 0.84, 3, at, "cone" + "s" * (len(cones) > 1))
        s.ball(GREY, (radius * 0.3, 3.5, radius * 0.3), at)


def microphone(s: Sketch) -> None:
    body, mesh = s.paint(f"{DEVICE} black black", "metal"), s.paint("grey grey black", "metal", "grille")
    style = s.pick("handheld", "handheld", "desk", "studio")
    if style == "handheld":
        head = s.between(12, 15)
        s.lathe(body, [(4.5, 0), (6, 8), (8.5, 68), (10, 76)], part="handle", turn=FACING_RIGHT)
        s.box(s.pick(RED, GREEN, WHITE), (9, 4, 2), (50, 0, 7))
        s.piece()
        s.ball(mesh, head, (74 + head * 0.7, 0, 0), "head")
        s.disc(STEEL, head + 0.5, 2.6, (74 + head * 0.7, 0, 0), turn=FACING_RIGHT)
        return
    s.disc(body, s.about(21), 5, (0, 0, 2.5), "stand", top=17)
    s.disc(s.pick(body, STEEL), 2.4, 46, (0, 0, 26), "stand")
    s.piece()
    if style == "desk":
        with s.tilted((0, 0, 50), s.between(35, 60)):
            s.disc(body, 4, 46, (0, 0, 4), top=6.5)
            s.ball(mesh, s.about(11), (0, 0, 35), "head")
    else:
        s.arc(STEEL, 2, (16, 20), (0, 0, 66), span=(180, 360))
        s.lathe(body, [(7, 51), (13, 57), (13, 74)])
        s.lathe(mesh, [(13, 74), (13, 92), (9, 99), (2, 102)], part="head")


def clock(s: Sketch) -> None:
    style = s.pick("wall", "wall", "square", "alarm", "alarm", "mantel")
    case = (
        s.wood()
        if style == "mantel"
        else s.paint(f"{ANY} brown black", "metal" if style == "alarm" else "plastic")
    )
    face, depth = s.between(37, 43), 14 if style in ("wall", "square") else 30
    depth = round(s.about(depth, 0.3))
    if style == "square":
        s.shape = "square"
        s.box(case, (100, depth, 100), (0, 0, -50), "frame", r=4)
    elif style == "mantel":
        arch = [(70, -52), (70, -40), (54, -30), (48, 18), (32, 42), (11, 52)]
        s.side(case, [*arch, *((-x, z) for x, z in reversed(arch))], depth, part="frame")
    else:
        s.shape = "round"
        s.dial(case, 50, depth, (0, 0, 0), "frame")
    if style == "alarm":
        bells = s.pick(case, BRASS, STEEL)
        s.lathe(bells, [(21, 0), (17, 10), (6, 16)], (29, 0, 44), "bells", turn=(0, 33, 0), mirror="x")
        s.tube(STEEL, 3.5, [(26, 0, -38), (37, 9, -57)], "legs", mirror="xy")
    front = -depth / 2
    s.dial(s.paint("white white white beige", "paper"), face, 1.6, (0, front, 0), "face")
    s.box(BLACK, (3, 1, 7), (0, front - 1, face - 10), ring=(12, "y"))
    for length, width in ((0.5, 5), (0.76, 3.6)):
        s.box(BLACK, (width, 1, face * length), (0, front - 1.6, 0), "hands", turn=(0, s.between(0, 359), 0))
    s.dial(RED, 3.6, 3, (0, front - 1.5, 0))
    s.box(BLACK, (24, 1.6, 24), (0, -front, -12))


FAMILIES: dict[str, Family] = {
    "remote control": remote_control,
    "cellular telephone": mobile_phone,
    "earphone": headphones,
    "computer keyboard": keyboard,
    **{
        family.__name__: family
        for family in (telephone, camera, display, laptop, loudspeaker, microphone, clock)
    },
}
