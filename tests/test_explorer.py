"""The explorer from Python. The page itself is tested in browser/."""

import pytest
from astropy import units as u

from exsitu_widgets import Explorer, InputError, Range, Selection


@pytest.fixture
def explorer(demo):
    return Explorer(demo)


def test_members_follow_the_selection(explorer, demo):
    explorer.selection = Selection(0.613, [Range("energy", -300_000, -120_500.5)])
    wanted = (demo["p_exsitu"] > 0.613) & (demo["energy"] < -120_500.5)
    assert explorer.members["source_id"].tolist() == demo["source_id"][wanted].tolist()
    assert explorer.members["distance"].unit == u.kpc


def test_a_bad_selection_changes_nothing(explorer):
    with pytest.raises(InputError, match="Did you mean energy"):
        explorer.selection = Selection(0.9, [Range("enrgy", 0)])
    explorer.undo()
    assert explorer.selection == Selection()


def test_undo_and_redo_walk_the_selections(explorer):
    steps = [explorer.selection, Selection(0.7), Selection(0.7, picked="gse")]
    for explorer.selection in steps[1:]:
        pass
    walked = []
    for move in (explorer.undo, explorer.undo, explorer.undo, explorer.redo):
        move()
        walked.append(explorer.selection)
    assert walked == [steps[1], steps[0], steps[0], steps[1]]
    explorer.selection = Selection(0.2)
    explorer.redo()
    assert explorer.selection == Selection(0.2)
