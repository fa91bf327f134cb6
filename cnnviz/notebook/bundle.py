"""Explore's own modules, styles, fonts and photos in one piece, for a page that has no server to ask."""

import base64
import json
import mimetypes
import re
import tomllib
import zlib
from functools import cache
from pathlib import Path

from cnnviz.datasets import photos
from cnnviz.figures.colours import RAMPS

PACKAGE = Path(__file__).resolve().parents[1]
WEB = PACKAGE / "ui" / "web"
ROOT = "https://cnnviz.invalid/"  # no such host can exist. web/notebook/transport.js answers for it
NARROW = 620  # pixels. The app's layout for phones is a long scroll, which suits only the narrowest of cells

_IMPORT = re.compile(r'(\bfrom |\bimport |\bimport\()"(\.[^"]+)"')
_PHONE_WIDTH = re.compile(r"(?<=width: )100([01])(?=px\))|(?<=\()100(0)(?=px < width)")


def _for_a_cell(source: str) -> str:
    return _PHONE_WIDTH.sub(lambda found: str(NARROW + int(found[1] or found[2])), source)


def _gather(path: Path, modules: dict[str, str]) -> str:
    """Add a module and all that it imports, and return its name in the import map.

    A module that is loaded from memory has no address, so it cannot import by a relative one.
    """
    name = f"web/{path.relative_to(WEB).as_posix()}"

    def by_name(found: re.Match[str]) -> str:
        imported = (path.parent / found[2]).resolve()  # a comment may name a file of types
        return f'{found[1]}"{_gather(imported, modules)}"' if imported.is_file() else found[0]

    if name not in modules:
        modules[name] = ""
        source = _for_a_cell(path.read_text("utf-8")).replace("import.meta.url", json.dumps(ROOT + name))
        modules[name] = _IMPORT.sub(by_name, source)
    return name


def _data_url(path: Path) -> str:
    kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return f"data:{kind};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _theme_styles() -> str:
    """What Streamlit would make of its settings: the fonts, and a few variables for each theme."""
    top_level = PACKAGE / "_app" if (PACKAGE / "_app").is_dir() else PACKAGE.parent  # a wheel, or a checkout
    theme = tomllib.loads((top_level / ".streamlit" / "config.toml").read_text("utf-8"))["theme"]
    rules = [f":root {{ font: {theme['baseFontSize']}px {theme['font']}; }}"]
    for face in theme["fontFaces"]:
        file, letters = WEB / face["url"].partition("/web/")[2], face.get("unicodeRange", "U+0-10FFFF")
        rules.append(
            f"@font-face {{ font-family: {face['family']}; font-weight: {face['weight']}; "
            f"unicode-range: {letters}; src: url({_data_url(file)}); }}"
        )
    for name in RAMPS:
        colours = {re.sub("[A-Z]", r"-\g<0>", key).lower(): x for key, x in theme[name].items()}
        variables = " ".join(f"--st-{key}: {colour};" for key, colour in colours.items())
        rules.append(f':root[data-theme="{name}"] {{ {variables} }}')
    return "\n".join(rules)


@cache
def bundle() -> bytes:
    """Compressed JSON, which web/notebook/widget.js makes into a frame."""
    modules: dict[str, str] = {}
    _gather(WEB / "notebook" / "main.js", modules)
    sheets = [x for folder in ("common", "explore") for x in sorted((WEB / folder).rglob("*.css"))]
    styles = [_for_a_cell(sheet.read_text("utf-8")) for sheet in [*sheets, WEB / "notebook" / "cell.css"]]
    contents = {
        "modules": modules,
        "styles": "\n".join([_theme_styles(), *styles]),
        "files": {f"photos/{path.name}": _data_url(path) for path in photos.FOLDER.glob("*.jpg")},
        "ramps": RAMPS,
    }
    return zlib.compress(json.dumps(contents).encode())
