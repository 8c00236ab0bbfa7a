import re
import subprocess
import sys
from pathlib import Path

import pytest

from biostation.core.config import read_config

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("example", blocks("docs/python.md", "python"), ids=["station", "rig"])
def test_the_python_examples_accept_their_client(example, tmp_path):
    run = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.startswith("accept"), run.stderr


def test_the_example_configuration_is_valid(tmp_path):
    (tmp_path / "station.toml").write_text(blocks("docs/decisions.md", "toml")[0])
    assert read_config(tmp_path / "station.toml").activity("loan").sources == 3


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def test_links_lead_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]
    prose = {page: re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL) for page in pages}
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^):]+)\)", prose[page])]
    assert links
    assert not [(page.name, link) for page, link in links if not leads_somewhere(page, link)]
