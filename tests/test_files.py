import errno
import os
import subprocess
import sys
import tempfile

import pytest

from tttlab.errors import InputError, LabError
from tttlab.files import scratch_folder, written

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links, pipes and modes")


def write(path, text, then=None):
    with written(path) as draft:
        assert draft.suffix == path.suffix
        draft.write_text(text)
        if then:
            raise then


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space"), LabError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure, raised):
    file = tmp_path / "new folder" / "table.csv"
    write(file, "good")
    with pytest.raises(raised):
        write(file, "fragm", then=failure)
    assert [(each, each.read_text()) for each in file.parent.iterdir()] == [(file, "good")]


@pytest.mark.parametrize("name", ["folder", "file/inside.csv", "long" * 100])
def test_an_error_names_the_path(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=f"{name[-6:]} cannot be written"):
        write(tmp_path / name, "text")
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["file", "folder"]


@posix_only
def test_a_link_stays_a_link_and_a_private_file_stays_private(tmp_path):
    file, link = tmp_path / "file.csv", tmp_path / "link.csv"
    file.touch(0o600)
    link.symlink_to(file)
    write(link, "new")
    assert (link.is_symlink(), file.read_text(), file.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write(pipe, "text")
        assert reader.read() == "text"


def test_the_folder_of_a_killed_process_is_cleared_and_that_of_a_live_one_is_not(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "tttlab-unsent-1").mkdir()
    code = """from tttlab.files import scratch_folder
with scratch_folder() as folder:
    (folder / "file").touch()
    input(f"{folder.name}\\n")"""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    options = {"stdin": -1, "stdout": -1, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **options) as other:
        theirs = tmp_path / other.stdout.readline().strip()
        with scratch_folder() as outer, scratch_folder():
            assert (theirs / "file").exists()
            assert outer.is_dir()
        other.kill()
    with scratch_folder():
        assert not theirs.exists()
    assert [each.name for each in tmp_path.iterdir()] == ["tttlab-unsent-1"]
