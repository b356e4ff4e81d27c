import errno
import os

import pytest

from rasterleak import InputError
from rasterleak.files.output import protect_inputs, staged


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_a_fault_while_writing_leaves_the_earlier_output(tmp_path, fault, raised):
    (tmp_path / "a").write_text("earlier")

    def write():
        with staged(tmp_path) as scratch:
            (scratch / "a").write_text("later")
            (scratch / "b").write_text("half")
            raise fault

    with pytest.raises(raised):
        write()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "earlier"}


def test_an_input_is_known_through_a_linked_folder(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/a.png").touch()
    (tmp_path / "link").symlink_to("real")
    with pytest.raises(InputError, match="would replace this input"):
        protect_inputs([tmp_path / "link/a.png"], [tmp_path / "real/a.png"])


def test_a_file_cannot_be_the_output_folder(tmp_path):
    (tmp_path / "a").touch()
    with pytest.raises(InputError, match="not a folder"):
        protect_inputs([tmp_path / "a/deeper/report.html"], [])


def test_an_interrupt_between_two_moves_leaves_no_mixture(tmp_path, monkeypatch):
    def interrupt_once(path, target):
        monkeypatch.undo()
        path.replace(target)
        raise KeyboardInterrupt

    def write():
        with staged(tmp_path) as scratch:
            for name in "ab":
                (tmp_path / name).write_text("earlier")
                (scratch / name).write_text("later")
            monkeypatch.setattr(type(scratch), "replace", interrupt_once)

    with pytest.raises(KeyboardInterrupt):
        write()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["later", "later"]


def test_only_scratch_folders_that_were_abandoned_long_ago_are_removed(tmp_path):
    for name in (".rasterleak-abcd1234", ".rasterleak-inuse123", ".rasterleak-notes"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "part").touch()
        os.utime(tmp_path / name, (0, 0))
        if "inuse" not in name:
            os.utime(tmp_path / name / "part", (0, 0))
    with staged(tmp_path):
        pass
    assert sorted(os.listdir(tmp_path)) == [".rasterleak-inuse123", ".rasterleak-notes"]  # noqa: PTH208
