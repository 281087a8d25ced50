"""The pages of docs/reference/, made from the code. `python -m scripts.reference` writes them."""

from pathlib import Path

from scripts.reference import commands, settings, webhooks

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
_NOTICE = "<!-- Generated from the code by `python -m scripts.reference`. Do not edit. -->"


def pages() -> dict[Path, str]:
    makers = {"settings": settings.page, "commands": commands.page, "webhooks": webhooks.page}
    return {
        FOLDER / f"{name}.md": "\n\n".join((_NOTICE, *make())) + "\n"
        for name, make in makers.items()
    }
