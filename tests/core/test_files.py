import errno

import pytest

from pocket_arcade.envs.files.reading import read_text
from pocket_arcade.envs.files.writing import replacing


@pytest.mark.parametrize("data", [b"a\nb\n", b"a\r\nb", b"a\rb\r", b"\xef\xbb\xbfa\nb"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    assert read_text(tmp_path / "a") == "a\nb"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["plain", "marked"])
def test_every_form_of_unicode_reads_the_same(tmp_path, encoding, mark):
    """PowerShell's `>` and Excel's "Unicode Text" write UTF-16."""
    (tmp_path / "a").write_bytes(f"{mark}1\t2\r\n波動拳 \N{FIRE}\r\n".encode(encoding))
    assert read_text(tmp_path / "a") == "1\t2\n波動拳 \N{FIRE}"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"a\n\xe9", "line 2: this is not UTF-8"),
        (b"\xef\xbb\xbfa\n\n\xe9", "line 3: this is not UTF-8"),
        ("a\nb\nc".encode("utf-16")[:-1], "line 3: this is not UTF-8 or UTF-16"),
        (b"a" * 1_000_001, "over the limit of 1 MB"),
    ],
    ids=["encoding", "after a mark", "cut short", "size"],
)
def test_unreadable_text_is_refused_with_the_reason(tmp_path, data, reason):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(ValueError, match=reason):
        read_text(tmp_path / "a")


def test_a_file_is_replaced_only_by_a_finished_draft(tmp_path):
    (path := tmp_path / "a.txt").write_text("earlier")
    with pytest.raises(OSError, match=r"cannot write .*a\.txt: full"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "full")
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {path: "earlier"}
    with replacing(path) as draft:
        draft.write_text("later")
    assert {file: file.read_text() for file in tmp_path.iterdir()} == {path: "later"}
