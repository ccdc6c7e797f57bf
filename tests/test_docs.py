"""The manual's code and the examples run as they stand."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ecs
from tests.marks import slow_except

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = sorted(ROOT.glob("docs/api/*.md"))


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))


@pytest.mark.parametrize(
    "page", slow_except(filter(code_of, PAGES), ROOT / "README.md"), ids=lambda page: page.name
)
def test_a_pages_code_runs(page, tmp_path):
    # In a process of its own, since a page may register names.
    (tmp_path / "page.py").write_text(code_of(page), "utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES + REFERENCE, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


@pytest.mark.slow
def test_meteors_wear_some_huts_down(capsys):
    example = runpy.run_path(str(ROOT / "examples" / "meteors.py"))
    world, hut = example["world"], example["Hut"]
    health = world.get_many(world.query(hut), hut).health
    assert 0 < len(health) < 8
    assert 0 < health.min() < 10
    assert world.digest() in capsys.readouterr().out


@pytest.mark.slow
def test_the_horde_comes_round_walls_and_the_hero_digs_and_falls():
    path = ROOT / "examples" / "horde.py"
    horde = runpy.run_path(str(path))
    world = ecs.load(horde["LEVEL"], game=horde["GAME"])
    grid, hero = world.query()[:2]
    rock = np.count_nonzero(world.shape(grid).cells)
    world.run(5000, keep_events=True)
    assert (world.outcome, len(world.query(horde["Foe"]))) == (ecs.Outcome.LOST, 2000)
    assert np.count_nonzero(world.shape(grid).cells) < rock
    assert len(world.spawned(horde["Gem"])) > 10
    assert world.get(hero, horde["Hero"]).health == 0
    assert len(path.read_text("utf-8").splitlines()) <= 200
