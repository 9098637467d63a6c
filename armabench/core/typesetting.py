"""Tables in LaTeX that fit an article's page, with booktabs alone. Standard library only.

TeX neither wraps a plain column nor breaks a tabular, so the text is measured here. A table that
is too wide gets smaller type, then wrapped text, and then goes on in further tabulars, as does one
that is too long.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from armabench.core.text import printable

# In points. The standard article has 345 by 550, and some height is left for a caption.
PAGE_WIDTH, PAGE_HEIGHT = 340, 480
RULES_AND_NOTE, ROW_GAP = 50, 3
NARROWEST_LABEL, NARROWEST_TITLE = 75, 45  # a further tabular is better than narrower wrapping
BOLD = 1.2  # times as wide

_GREEK = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda",
    "mu", "nu", "xi", "mathit{o}", "pi", "rho", "varsigma", "sigma", "tau", "upsilon", "phi", "chi",
    "psi", "omega",
]  # fmt: skip
_SYMBOLS = {chr(0x3B1 + place): name for place, name in enumerate(_GREEK)}
_SYMBOLS |= {capital: _SYMBOLS[capital.lower()].title() for capital in "ΓΔΘΛΞΠΣΦΨΩ"}
_SYMBOLS |= {"≤": "leq", "≥": "geq", "≈": "approx", "≠": "neq", "∞": "infty"}
_COMMANDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum"}
_COMMANDS |= {"<": "less", ">": "greater", "|": "bar"}
_MINUS = "\N{MINUS SIGN}"
_ESCAPES = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*`"}
    | {c: f"\\text{name}{{}}" for c, name in _COMMANDS.items()}
    | {c: f"$\\{name}$" for c, name in _SYMBOLS.items()}
    | {_MINUS: "$-$", "…": "\\dots{}"}
)
# No less than each character's width in Computer Modern at 10 points. Any other counts as 12.
_WIDTHS = {
    character: width
    for width, characters in {
        2.8: "il.,:;![]'`|",
        3.4: " -fj",
        4.0: "rstI()",
        4.5: "cez",
        5.0: '0123456789ago$*/?{}"\\_',
        5.6: "bdhknpquvxyJS~^",
        7.0: "EFLPZ",
        7.9: f"wABCDGHKNOQRTUVXY&@+=<>{_MINUS}",
        8.4: "m%#",
    }.items()
    for character in characters
}


class Entry(NamedTuple):
    text: str
    bold: bool = False
    below: str = ""  # on a line of its own, in smaller type


class _Type(NamedTuple):
    command: str
    scale: float  # of a character's width
    line: float  # in points, as is the gap on each side of a column
    gap: int


_TYPES = [_Type("", 1, 12, 6), _Type("\\small", 0.93, 11, 4), _Type("\\footnotesize", 0.85, 9.5, 3)]
_BELOW = _Type("\\scriptsize", 0.8, 8, 0)


def _cleaned(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", printable(text)).split())
    return re.sub(r"(?<![^\s\[(])-(?=\.?\d)", _MINUS, text)


def _escaped(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_ESCAPES))  # two hyphens would be set as a dash


@functools.lru_cache(4096)
def _width(text: str) -> float:
    # The last term allows for kerning, which can also widen a word.
    return sum(_WIDTHS.get(unicodedata.normalize("NFD", c)[0], 12) + 0.05 for c in text)


def _entry_width(entry: Entry, size: _Type) -> float:
    own = _width(entry.text) * size.scale * (BOLD if entry.bold else 1)
    return max(own, _width(entry.below) * _BELOW.scale)


def _wrapped(text: str, room: float) -> list[str]:
    """Break text at spaces, after underscores and slashes, and inside a word only if it must."""
    if _width(text) <= room + 1e-6:
        return [text]
    lines = [""]
    for word in re.split(r"(?<=[ _/])(?![\d.]+(?:,|$))", text):  # "df 4" stays together
        for piece in [word] if _width(word.rstrip()) <= room else word:
            if lines[-1] and _width((lines[-1] + piece).rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _capped(widths: Sequence[float], room: float) -> list[float]:
    """Narrow the widest of these columns, until together they take no more than the room."""
    for done, width in enumerate(sorted(widths)):
        if width > (share := room / (len(widths) - done)):
            return [min(own, share) for own in widths]
        room -= width
    return list(widths)


def _layout(rows: Sequence[Sequence[Entry]], labels: int) -> tuple[_Type, list[dict[int, float]]]:
    """Choose the type, and each tabular's columns with their widths. The first row is titles."""
    columns = list(zip(*rows, strict=True))
    for size in _TYPES:
        widths = [max(_entry_width(entry, size) for entry in column) for column in columns]
        gap, room = 2 * size.gap, PAGE_WIDTH + 2 * size.gap  # the outer edges have no gap
        if sum(widths) + gap * len(widths) <= room:
            return size, [dict(enumerate(widths))]
    numbers = {  # which are never wrapped, though their titles are
        place: max([min(widths[place], NARROWEST_TITLE), *(_entry_width(e, size) for e in own[1:])])
        for place, own in enumerate(columns)
        if place >= labels
    }
    room -= gap * labels
    spare = room - sum(min(width, NARROWEST_LABEL) for width in widths[:labels])
    groups, taken, needed = [list[int]()], 0.0, 0.0
    for place, width in numbers.items():
        if groups[-1] and taken + width + gap > spare:
            groups, taken = [*groups, []], 0
        groups[-1].append(place)
        needed = max(needed, taken := taken + width + gap)
    shared = dict(enumerate(_capped(widths[:labels], room - needed)))
    parts = []
    for group in groups:
        left = room - sum(shared.values()) - sum(numbers[place] + gap for place in group)
        extra = _capped([widths[place] - numbers[place] for place in group], max(left, 0))
        parts.append(shared | {p: numbers[p] + more for p, more in zip(group, extra, strict=True)})
    return size, parts


def _lines(
    row: Sequence[Entry], widths: dict[int, float], size: _Type, *, titles: bool = False
) -> list[str]:
    """Write one row as the lines that it takes. Titles stand on the lowest of them."""
    stacks = []
    for place, width in widths.items():
        text, bold, below = row[place]
        stack = list(map(_escaped, _wrapped(text, width / size.scale / (BOLD if bold else 1))))
        stack = [f"\\textbf{{{line}}}" for line in stack] if bold else stack
        stacks.append(stack + [f"{{{_BELOW.command} {_escaped(below)}}}"] * bool(below))
    depth = max(map(len, stacks))
    filled = ([""] * (depth - len(s)) + s if titles else s + [""] * depth for s in stacks)
    return [f"{' & '.join(line)} \\\\" for line in zip(*filled, strict=False)][:depth]


def _pages(rows: list[list[str]], size: _Type, head: int) -> Iterator[list[str]]:
    """Share the rows' lines out among tabulars that are no taller than a page."""
    spaced, page, height = any(len(lines) > 1 for lines in rows), list[str](), 0.0
    for lines in rows:
        height += (own := len(lines) * size.line + ROW_GAP * spaced)
        if page and height > PAGE_HEIGHT - RULES_AND_NOTE - head * size.line:
            yield page
            page, height = [], own
        page += [f"\\addlinespace[{ROW_GAP}pt]"] * (spaced and bool(page)) + lines
    yield page


def _tabulars(
    rows: list[list[Entry]],
    labels: int,
    widths: dict[int, float],
    size: _Type,
    over: str,
    note: str,
) -> Iterator[str]:
    count, head = len(widths), _lines(rows[0], widths, size, titles=True)
    numbers = sum(width + 2 * size.gap for place, width in widths.items() if place >= labels)
    if over and _width(over) * size.scale <= numbers - 2 * size.gap:
        span = f"\\multicolumn{{{count - labels}}}{{c@{{}}}}{{{_escaped(over)}}}"
        head = [f"{'& ' * labels}{span} \\\\", f"\\cmidrule(l){{{labels + 1}-{count}}}", *head]
    elif over:
        note = f"The numbers are {over}. {note}"
    # The widths err on the wide side, and a note that is wider than its table would stretch it.
    whole = 0.88 * (sum(widths.values()) + 2 * size.gap * (count - 1))
    foot = (
        "\\addlinespace[2pt]\n"
        f"\\multicolumn{{{count}}}{{@{{}}p{{{max(whole, PAGE_WIDTH / 3):.0f}pt}}@{{}}}}"
        f"{{\\footnotesize\\raggedright {_escaped(note)}}}"
    )
    begin = f"\\begin{{tabular}}{{@{{}}{'l' * labels}{'r' * (count - labels)}@{{}}}}"
    for page in _pages([_lines(row, widths, size) for row in rows[1:]], size, len(head)):
        body = ["\\toprule", *head, "\\midrule", *page, "\\bottomrule", *[foot] * bool(note)]
        yield "\n".join([f"\\noindent{begin}", *body, "\\end{tabular}"])


def typeset(rows: Sequence[Sequence[Entry]], labels: int, over: str = "", note: str = "") -> str:
    """Write rows, of which the first is titles and the first `labels` columns are text.

    `over` stands above the columns of numbers, and `note` below the table.
    """
    clean = [[Entry(_cleaned(e.text), e.bold, _cleaned(e.below)) for e in row] for row in rows]
    if not clean[0]:
        return "% The table is empty."
    size, parts = _layout(clean, labels)
    tabulars = [
        tabular
        for widths in parts
        for tabular in _tabulars(clean, labels, widths, size, _cleaned(over), _cleaned(note))
    ]
    body, remarks = "\n\\par\\bigskip\n".join(tabulars), ["Needs \\usepackage{booktabs}."]
    if len(tabulars) > 1:
        remarks.append(f"In {len(tabulars)} parts. Pages can break between them outside a float.")
    if re.search("[^\0-\u017f\u2013-\u201d]", body):
        remarks.append("Some letters need XeLaTeX or LuaLaTeX, and a font that has them.")
    opening = f"{{{size.command}\\setlength{{\\tabcolsep}}{{{size.gap}pt}}%"
    return "\n".join([*(f"% {remark}" for remark in remarks), opening, body, "\\par}"])
