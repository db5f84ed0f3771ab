import errno
import os

import pytest

from spikebits.batch.folder import OutputFolder

RUN = {"seed": 0, "q": [0, float("inf")], "window": (0, 1)}
FILES = {"a.csv": b"first", "b.png": b"second"}


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_checking_leaves_no_trace(tmp_path):
    OutputFolder(tmp_path / "new" / "deep", RUN).check(FILES)
    assert contents(tmp_path) == {}


def test_the_same_run_restores_a_deleted_file_but_keeps_an_edited_one(tmp_path):
    OutputFolder(tmp_path, RUN).write(FILES)
    (tmp_path / "a.csv").unlink()
    OutputFolder(tmp_path, RUN).write(FILES)
    assert contents(tmp_path).items() > FILES.items()
    (tmp_path / "a.csv").write_bytes(b"edited")
    with pytest.raises(ValueError, match=r"a\.csv has been changed"):
        OutputFolder(tmp_path, RUN).write(FILES)
    assert contents(tmp_path)["a.csv"] == b"edited"


@pytest.mark.parametrize("text", [b"", b"[]", b'{"name": "app"}', b"\xff\x00"])
def test_another_programs_manifest_is_kept(tmp_path, text):
    (tmp_path / "manifest.json").write_bytes(text)
    with pytest.raises(ValueError, match="--overwrite"):
        OutputFolder(tmp_path, RUN).write(FILES)
    assert contents(tmp_path) == {"manifest.json": text}


def test_overwriting_a_link_leaves_its_target_alone(tmp_path):
    (tmp_path / "target").write_bytes(b"precious")
    (tmp_path / "a.csv").symlink_to(tmp_path / "target")
    OutputFolder(tmp_path, RUN, overwrite=True).write(FILES)
    assert contents(tmp_path).items() > (FILES | {"target": b"precious"}).items()


def test_a_full_disk_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    OutputFolder(tmp_path, RUN).write(FILES)
    before, calls = contents(tmp_path), []

    def fill_up(descriptor):
        calls.append(descriptor)
        if len(calls) == 3:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(OSError, match="No space"):
        OutputFolder(tmp_path, {"seed": 1}, overwrite=True).write(dict.fromkeys(FILES, b"new"))
    assert contents(tmp_path) == before
