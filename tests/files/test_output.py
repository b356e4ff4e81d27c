import errno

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
