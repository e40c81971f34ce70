"""Draws gpulua's time over the named peer's as SVG bars, one for each headline row."""

from html import escape

SECTIONS = ("Launches", "Small arrays", "Whole programs", "Fusion", "GPT-2", "Lists")
WIDTH, LEFT, TOP, PITCH = 880, 320, 56, 20
PIXELS_PER_UNIT = 200
LONGEST = 2  # a longer bar is cut here; its label still gives the ratio
FASTER, SLOWER, INK = "#2a7fb8", "#d9822b", "#24292f"


def label(x, y, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" fill="{INK}">{escape(words)}</text>'


def bar(line, y, peer_names):
    yield label(LEFT - 8, y + 11, line["title"].replace("`", ""), "end")
    if "ratio" not in line:
        yield label(
            LEFT + 6, y + 11, "no peer" if line["verdict"] == "correct" else line["verdict"]
        )
        return
    length = min(line["ratio"], LONGEST) * PIXELS_PER_UNIT
    colour = FASTER if line["ratio"] <= 1 else SLOWER
    yield f'<rect x="{LEFT}" y="{y}" width="{length:.1f}" height="14" fill="{colour}"/>'
    words = f"{line['ratio']:.2f} × {peer_names[line['best']]}"
    yield label(LEFT + max(length, PIXELS_PER_UNIT) + 6, y + 11, words)


def draw(lines, peer_names):
    lines = [line for line in lines if line["section"] in SECTIONS and line["unit"] == "seconds"]
    bottom = TOP + PITCH * len(lines)
    level = LEFT + PIXELS_PER_UNIT
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 12}"',
        ' font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        label(WIDTH / 2, 22, "gpulua's time over the named peer's (shorter is faster)", "middle"),
        *(part for at, x in enumerate(lines) for part in bar(x, TOP + PITCH * at, peer_names)),
        f'<path d="M{level} {TOP - 6}V{bottom}" stroke="{INK}" stroke-dasharray="3"/>',
        label(level, TOP - 11, "as fast", "middle"),
        "</svg>\n",
    ]
    return "\n".join(parts)
