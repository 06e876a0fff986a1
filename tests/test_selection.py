"""Selections against plain NumPy and published members."""

import by_hand
import numpy as np
import pytest
from astropy.table import Table

from exsitu_widgets import Cone, InputError, Listed, Range, Selection, Structure, select
from exsitu_widgets.cli import main
from exsitu_widgets.selection import evaluate
from exsitu_widgets.selection.fractions import fractions


@pytest.mark.parametrize("threshold", [0.05, 0.5, 0.7])
def test_structures_are_the_papers_in_its_order(demo, threshold):
    expected, members = by_hand.structures(demo.path, threshold), select(demo, Selection(threshold))
    assert members.rows.tolist() == expected.index.tolist()
    assert members.structure_names.tolist() == expected.structure.tolist()


def test_an_evaluators_memory_and_blocks_change_nothing(demo, monkeypatch):
    thresholds = [0.9, 0.2, 0.61, 0, 0.61]
    expected = [select(demo, Selection(threshold)).claims for threshold in thresholds]
    monkeypatch.setattr(evaluate, "_BLOCK", 7001)
    evaluator = evaluate.Evaluator(demo)
    for threshold, claims in zip(thresholds, expected, strict=True):
        assert np.array_equal(evaluator(Selection(threshold)).claims, claims)


def test_random_cuts_and_picks(demo):
    rng, above = np.random.default_rng(0), by_hand.structures(demo.path, 0.4)
    for _ in range(25):
        expected, selection = above, Selection(0.4, picked=rng.choice(["GSE", "Helmi", "lmc"], rng.integers(3)))
        for column in rng.choice(["energy", "j_phi", "eta", "j_r", "j_z", "fe_h"], 2, replace=False):
            low, high = np.sort(rng.choice(above[column].dropna(), 2)).tolist()  # limits that stars lie on
            selection = selection.with_range(column, low, high)
            expected = expected[(expected[column] > low) & (expected[column] < high)]
        if selection.picked:
            expected = expected[expected.structure.isin(selection.picked)]
        assert select(demo, selection).rows.tolist() == expected.index.tolist()


def test_wukong_keeps_its_published_members(shared, scored):
    table = Table.read(shared / "stars/wukong.csv")
    table["distance"] = np.where(table["dist_h3"].mask, table["dist_sh"], table["dist_h3"])
    names = select(scored(table, cuts=False), Selection(0)).structure_names.tolist()
    assert (names.count("wukong"), names.count("helmi"), len(names)) == (11, 1, 14)


def test_real_sagittarius_giants_are_its_core(shared, scored):
    table = Table.read(shared / "stars/sagittarius_allstar_dr16.fits")
    table["distance"] = 26.5
    assert len(select(scored(table), Selection(picked="sgr-core"))) > 0.9 * len(table)


def test_a_cone_crosses_zero(stars, scored):
    stars["ra"][:3], stars["dec"][:3] = [355, 1, 180], -72.8
    assert select(scored(stars), Selection(0, [Cone(13.18687, -72.8286, 8)])).rows.tolist() == [0, 1]


def test_the_stream_needs_its_list(stars, scored, tmp_path):
    command = ["export", str(scored(stars).path), "-o", str(tmp_path / "stream.csv"), "--select", "SGR-stream"]
    with pytest.raises(SystemExit, match="Ramos"):
        main(command)
    stars[["source_id"]][3:6].write(tmp_path / "ids.fits")
    main([*command, "--stream-ids", str(tmp_path / "ids.fits"), "--threshold", "0"])
    assert Table.read(tmp_path / "stream.csv")["source_id"].tolist() == stars["source_id"][3:6].tolist()


def test_a_recipe_round_trips(tmp_path):
    mine = Structure("mine", [Listed([5870569352746779009]), Range("ecc", 0, closed=True)])
    selection = Selection(0.3, [Cone(1, 2, 3)], ["mine", "gse"], [mine, *Selection().structures])
    selection.save(tmp_path / "recipe.json")
    assert Selection.load(tmp_path / "recipe.json") == selection


@pytest.mark.parametrize(
    "text",
    ["", "[1]", "{}", "[" * 100_000, '{"exsitu_recipe": 2}']
    + [f'{{"exsitu_recipe": 1, {part}}}' for part in ('"threshold": "x"', '"treshold": 1', '"cuts": [{"kind": "?"}]')],
    ids=lambda text: text[:40],
)
def test_a_broken_recipe_gets_a_message(tmp_path, text):
    (tmp_path / "recipe.json").write_text(text)
    with pytest.raises(InputError, match="not a usable recipe"):
        Selection.load(tmp_path / "recipe.json")


def test_fractions_undo_the_demos_oversampling(demo):
    found = fractions(select(demo, Selection(0, [Range("true_exsitu", low=0)])))
    assert found["all"].members / found["all"].stars > 0.2
    assert found["all"].share == pytest.approx(160_146 / 27_085_748, rel=0.03)
