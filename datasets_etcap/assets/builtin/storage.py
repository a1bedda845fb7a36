"""Shelves, cupboards and the appliances that are shaped like them."""

from datasets_etcap.assets.builtin.palette import APPLIANCE, BRIGHT, DEVICE
from datasets_etcap.assets.builtin.sketch import (
    BLACK,
    BLUE_GLASS,
    BRASS,
    DARK_GLASS,
    GREEN,
    GREY,
    LCD,
    PAPER,
    STEEL,
    WHITE,
    Family,
    Sketch,
)


def bookshelf(s: Sketch) -> None:
    wood, depth, levels, gap = s.wood(painted=0.45), s.between(28, 38), s.between(2, 4), s.between(32, 39)
    height = levels * gap + 6
    s.apart()
    s.box(wood, (3, depth, height), (48.5, 0, 0), mirror="x")
    s.box(wood, (94, depth, 3), (0, 0, height / 2), "shelves", rows=[(levels + 1, 0, 0, gap)])
    if s.chance(0.6):
        s.box(wood, (94, 1.5, height - 4), (0, depth / 2 - 1, 3))
    divided = s.chance(0.3)
    if divided:
        s.box(wood, (3, depth - 2, height - 6), (0, 0, 4))
    covers = [s.paint(f"{BRIGHT} white black", "paper") for _ in range(4)]
    for level in range(levels):
        s.piece()
        side, count, thickness = s.pick(-1, 1), s.between(2, 3 if divided else 5), s.pick(4, 4.5)
        for offset in range(3):  # three interleaved runs, so that neighbours differ
            x = side * (46.5 - thickness * (1.5 * count + offset - 1))
            size = (thickness - 0.4, depth - s.between(6, 10), gap - s.between(7, 15))
            s.box(
                covers[(level + offset) % 4],
                size,
                (x, -1, 6 + level * gap),
                "books",
                rows=[(count, 3 * thickness, 0, 0)],
            )


def cabinet(s: Sketch) -> None:
    wood = s.wood(painted=0.45)
    front = wood if s.chance(0.7) else s.wood(painted=0.6)
    style = s.pick("cupboard", "sideboard", "wardrobe", "glazed")
    height = s.between(110, 150) if style in ("wardrobe", "glazed") else s.between(55, 88)
    depth, low, metal = s.between(38, 50), s.pick(4, 8, 13), s.pick(STEEL, BRASS, BLACK)
    s.box(wood, (95, depth, height - low), (0, 0, low))
    s.box(wood, (6, 6, low), (42, depth / 2 - 5, 0), "legs", mirror="xy")
    s.box(wood, (100, depth + 6, 3), (0, -1, height), "top")
    s.details()
    face, doors = -depth / 2, height - low - 6 - 17 * (style == "sideboard")
    s.box(BLACK, (90, 0.6, height - low - 4), (0, face, low + 2))  # the dark gaps around the doors
    s.box(front, (43.4, 3, doors), (22.5, face, low + 3), "doors", mirror="x")
    if style == "glazed":
        s.box(
            BLUE_GLASS,
            (30, 3.8, doors / 4),
            (24, face, low + doors * 0.5),
            "panes",
            mirror="x",
            rows=[(2, 0, 0, doors * 0.3)],
        )
    elif s.chance(0.6):
        s.box(front, (27, 5, doors - 16), (24.5, face, low + 11), "doors", r=1.5, mirror="x")
    if s.chance(0.5):
        s.ball(metal, 2.6, (5.5, face - 3, low + doors * 0.6), "knobs", mirror="x")
    else:
        s.box(metal, (2, 3, 16), (5, face - 3, low + doors * 0.55 - 6), "handles", mirror="x")
    if style == "sideboard":
        s.box(front, (43.4, 3, 15), (22.5, face, height - 18), "drawers", mirror="x")
        s.ball(metal, 2.4, (22.5, face - 3, height - 10.5), mirror="x")


def filing_cabinet(s: Sketch) -> None:
    metal = s.paint("grey grey grey grey beige beige black white blue green red", "metal")
    columns, drawers = s.pick((1, 2), (1, 3), (1, 3), (1, 4), (2, 3), (2, 2))
    width, pitch, depth = 100 / columns, s.between(34, 42), s.between(55, 80)
    height, face = drawers * pitch + 8, -depth / 2
    s.box(metal, (100, depth, height), r=1)
    if s.chance(0.25):  # the lowest drawer stands open
        s.piece()
        x = (100 - width) / 2
        s.box(metal, (width - 8, 18, pitch - 8), (x, face - 9, 8))
        s.box(
            s.paint("yellow beige green", "paper"),
            (width - 16, 1.5, 4),
            (x, face - 9, pitch - 1),
            "folders",
            rows=[(4, 0, 3.6, 0)],
        )
        s.box(STEEL, (width * 0.36, 4, 3.5), (x, face - 19, pitch / 2), "handles")
    s.details()
    grid, middle = [(columns, width - 2, 0, 0), (drawers, 0, 0, pitch)], height / 2 + 1
    s.box(BLACK, (94, 0.6, height - 7), (0, face, 4.5))
    s.box(
        metal,
        (width - 4 - 4 / columns, 3, pitch - 2.5),
        (0, face, middle - pitch / 2 + 1.2),
        "drawers",
        rows=grid,
    )
    s.box(PAPER, (width * 0.24, 1, 7), (0, face - 1.6, middle + 4), "labels", rows=grid)
    s.apart()
    s.box(s.pick(STEEL, BLACK), (width * 0.36, 4, 3.5), (0, face - 3, middle - 6), "handles", rows=grid)


def washer(s: Sketch) -> None:
    shell, width, depth = s.paint(APPLIANCE, "metal"), s.between(68, 78), s.between(62, 74)
    face, trim = -depth / 2, s.pick(STEEL, GREY, BLACK)
    s.disc(BLACK, 3, 3, (width / 2 - 7, depth / 2 - 7, 1.5), mirror="xy")
    if s.chance(0.85):
        s.box(shell, (width, depth, 98), (0, 0, 2), r=s.pick(1.5, 3))
        s.piece()
        radius = s.between(24, 29)
        s.dial(trim, radius, 6, (0, face - 1, 44), "door", top=radius - 2)
        s.ball(
            s.pick(DARK_GLASS, s.paint("blue", "glass")),
            (radius - 6, 5, radius - 6),
            (0, face - 3, 44),
            "window",
        )
        s.details()
        s.box(s.pick(shell, trim), (width - 6, 2, 14), (0, face, 82), "control panel")
        s.box(WHITE, (18, 3.4, 9), (14 - width / 2, face, 84.5))
        panel = (face - 2, 89)
    else:
        s.box(shell, (width, depth, 82), (0, 0, 2), r=2)
        s.box(trim, (width - 12, depth - 21, 2), (0, -7, 83), "lid", r=0.9)
        s.disc(s.paint("blue", "glass"), 17, 2, (0, -7, 84.6), "window")
        s.piece()
        s.box(s.pick(shell, trim), (width, 13, 17), (0, depth / 2 - 6.5, 83), "control panel", r=2)
        s.details()
        panel = (depth / 2 - 14, 92)
    s.box(GREY, (width - 26, 1, 44), (0, depth / 2, 18))
    s.apart()
    s.tube(BLACK, 1.8, [(24, 1 - face, 8), (27, 1 - face, 66), (18, 1 - face, 76), (4, 1 - face, 72)], "hose")
    s.dial(STEEL, 5, 4, (0, *panel), "dial")
    s.details()
    s.box(LCD, (15, 2.4, 6), (width / 2 - 16, panel[0] + 1, panel[1] - 3))


def dishwasher(s: Sketch) -> None:
    shell, height, depth = s.paint(APPLIANCE, "metal"), s.between(74, 92), s.between(58, 66)
    face, trim = -depth / 2, s.pick(BLACK, GREY)
    s.box(shell, (70, depth, height - 7), (0, 0, 7), r=1)
    s.box(shell, (66, depth - 8, 7), (0, 2, 0))
    s.disc(BLACK, 4, 2, (26, depth / 2 - 10, 0), mirror="xy")
    s.tube(
        GREY,
        1.6,
        [(22, 0.5 - face, 12), (20, 0.5 - face, 52), (8, 0.5 - face, 60), (-6, 0.5 - face, 50)],
        "hose",
    )
    s.box(s.pick(shell, GREY), (72, depth + 3, 3), (0, -0.5, height), "top")
    s.box(trim, (66, 3, 12), (0, face, height - 14), "control panel")
    s.dial(WHITE, 2, 2, (-14, face - 2, height - 8), "buttons", rows=[(4, 7, 0, 0)])
    s.box(LCD, (14, 4, 5), (20, face, height - 10.5))
    lean = s.pick(0, 35, 50)
    if lean:  # ajar, with a rack of plates showing
        s.box(BLACK, (62, 1, height - 26), (0, face, 10))
        s.box(STEEL, (58, 22, 3), (0, face - 8, height - 44), "rack")
        s.disc(WHITE, 11, 1.5, (0, face - 8, height - 31), "plates", turn=(0, 90, 0), rows=[(6, 9, 0, 0)])
        s.piece()
    with s.tilted((0, face - 1, 9), lean):
        s.box(shell, (67, 3.5, height - 24.5), (0, 0, 0), "door", r=1)
        s.box(s.pick(STEEL, trim), (52, 4, 3.5), (0, -4, height - 34), "handle")


def microwave(s: Sketch) -> None:
    shell, height, depth = s.paint(f"{APPLIANCE} black black", "metal"), s.between(52, 60), s.between(60, 72)
    face = -depth / 2
    s.box(shell, (100, depth, height), (0, 0, 2), r=s.pick(1.5, 4))
    s.disc(BLACK, 3, 3, (40, depth / 2 - 9, 1.5), mirror="xy")
    s.box(s.pick(shell, STEEL, BLACK), (72, 3, height - 7), (-11, face, 5.5), "door")
    s.box(DARK_GLASS, (55, 4, height - 20), (-14, face, 12), "window")
    s.box(STEEL, (3.5, 5, height - 16), (20, face - 3.5, 10), "handle")
    s.box(LCD, (16, 2, 7), (37, face, height - 11), "display")
    if s.chance(0.5):
        s.dial(STEEL, 6, 6, (37, face - 1, height * 0.42), "dials", rows=[(2, 0, 0, 16)])
    else:
        s.box(STEEL, (4.4, 2, 4.4), (37, face, height * 0.38), "buttons", rows=[(3, 6, 0, 0), (4, 0, 0, 7)])
    s.box(BLACK, (100.6, 2, 16), (0, 8, height / 2), rows=[(6, 0, 5, 0)])


def printer(s: Sketch) -> None:
    shell, trim = s.paint(f"{DEVICE} white beige grey"), s.paint("black grey")
    style, depth = s.pick("inkjet", "laser", "copier"), s.between(58, 70)
    height, face = s.between(30, 38) if style == "inkjet" else s.between(46, 58), -depth / 2
    s.box(shell, (100, depth, height), r=s.pick(2, 5))
    s.box(BLACK, (68, 2, 13), (0, face, 9))
    s.box(LCD, (16, 9, 1.4), (34, face + 9, height - 0.4), "display")
    s.disc(GREEN, 2.6, 2, (16, face + 9, height), rows=[(2, 8, 0, 0)])
    if style == "copier":
        s.box(trim, (94, depth - 20, 7), (0, 8, height), "lid", r=2)
        s.box(PAPER, (52, 36, 1), (-8, 8, height + 7), "sheet of paper")
    elif style == "laser":
        s.box(trim, (66, depth - 24, 1.4), (0, 5, height - 0.6))
        s.box(PAPER, (52, 40, 1), (0, 2, height + 4), "sheet of paper", turn=(-10, 0, 0))
    else:
        s.piece()
        with s.tilted((0, depth / 2 - 9, height - 3), -22):
            s.box(trim, (64, 2.5, 28), (0, 2, 0), "tray")
            s.box(PAPER, (52, 1.5, 38), (0, 0, 0), "sheet of paper")
    s.piece()
    s.box(trim, (64, 28, 2.5), (0, face - 12, 7), "tray")
    s.box(PAPER, (52, 33, 1), (0, face - 14, 9.6), "sheet of paper")


FAMILIES: dict[str, Family] = {
    "file": filing_cabinet,
    **{family.__name__: family for family in (bookshelf, cabinet, washer, dishwasher, microwave, printer)},
}
