"""The screens' texts in other languages. Run as a module, it prints an empty catalogue of every text."""

import ast
import json
import re
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from biostation.core.errors import InputError
from biostation.core.files.content import read_text

STATIC = Path(__file__).parent / "static"
SHIPPED = Path(__file__).parent / "catalogues"
HOME_FOLDER = "texts"
HINTING_PACKAGES = ("biostation.drivers", "biostation.edge.modalities", "biostation.edge.station")

_IN_SCREENS = re.compile(r'\bt\(\s*"([^"]+)"')
_PLACEHOLDER = re.compile(r"\{\w+\}")
_SENTENCE = re.compile(r"[A-Z].* .*\.")


def read_catalogue(language: str, home: Path) -> dict[str, str]:
    """Translations by English text. The home's go before the shipped ones, and what neither has stays English."""
    own = home / HOME_FOLDER / f"{language}.json"
    files = [path for path in (SHIPPED / own.name, own) if path.exists()]
    if not files and language.partition("-")[0] != "en":
        raise InputError(f"There are no texts in the language {language!r}", f"Put a catalogue in {own}.")
    return {english: translation for path in files for english, translation in _read(path).items() if translation}


def texts_of(screen: Literal["client", "operator"]) -> list[str]:
    """Every fixed text that a screen can show, with the traits' prompts and hints."""
    files = [path for folder in ("shared", screen) for path in (STATIC / folder).glob("*.js")]
    own = (text for path in files for text in _IN_SCREENS.findall(path.read_text("utf-8")))
    return sorted({*own, *_guidance()})


def _read(path: Path) -> dict[str, str]:
    try:
        catalogue = TypeAdapter(dict[str, str]).validate_json(read_text(path, most_megabytes=1))
    except ValidationError as error:
        remedy = "Make it one JSON object, with each English text and its translation."
        raise InputError(f"{path}: {error.errors()[0]['msg']}", remedy) from None
    for english, translation in catalogue.items():
        if translation and set(_PLACEHOLDER.findall(english)) != set(_PLACEHOLDER.findall(translation)):
            raise InputError(f"{path}: the translation of {english!r} has other placeholders", "Keep each {word}.")
    return catalogue


def _guidance() -> Iterator[str]:
    """The prompts, and the sentences in any module that asks the person to try again."""
    from biostation.edge.modalities import TRAITS

    yield from (TRAITS[name].prompt for name in TRAITS.names())
    for package in HINTING_PACKAGES:
        for path in Path(str(resources.files(package))).rglob("*.py"):
            if "TryAgain" in (source := path.read_text("utf-8")):
                yield from _sentences(ast.parse(source))


def _sentences(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.JoinedStr():
            pass  # a docstring, or a text with values in it
        case ast.Call(func=ast.Name(id=name)) if name.endswith(("Error", "Suspected")):
            pass  # never shown to the client
        case ast.Constant(value=str(text)) if _SENTENCE.fullmatch(text):
            yield text
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _sentences(child)


if __name__ == "__main__":
    print(json.dumps(dict.fromkeys(texts_of("client") + texts_of("operator"), ""), indent=2, ensure_ascii=False))
