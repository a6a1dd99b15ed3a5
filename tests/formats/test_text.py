import pytest

from tttlab.errors import InputError
from tttlab.formats.text import read_text

TEXTS = [
    "a: 1\n",
    "é: 1\n",
    "# With epsilon=linear, the chance falls.\n# 5 € für Müller\nepsilon: 1\n",
    "# Größe – “groß” für 5 €\nalpha: 0.25\n",
    "board,move\n" + "X.O......,4\n........X,0\n" * 500,
    "board;move\n" + "X·O······;4\n×·○······;0\n".replace("○", "O") * 500,
    ".........,0,0,0,0,1,0,0,0,0\n" * 500 + "# señor\n",
    "_|_|_\n-+-+-\n|||###$$$%%%^^^&&&***\n",
    '{"(0, 0, 0, 0, 1, 0, 0, -1, 0)": [-1e-05, 0.5]}\n',
]
UNICODE = ["# 井字棋 ❌⭕ крестики\nx: 1\n", "❌⭕⬜⬜⬜⬜⬜⬜⬜,4\n" * 50, "┌─┬─┐\n│X│O│\n└─┴─┘\n"]
MARKED = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", [*MARKED, "utf-16-le", "utf-16-be", "cp1252"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    for text in TEXTS + (UNICODE if encoding in MARKED else []):
        (tmp_path / "file").write_bytes(text.replace("\n", ending).encode(encoding))
        assert read_text(tmp_path / "file", 1) == text


def test_an_empty_file_is_empty_text(tmp_path):
    for encoding in MARKED:
        (tmp_path / "file").write_bytes("".encode(encoding))
        assert read_text(tmp_path / "file", 1) == ""


@pytest.mark.parametrize(
    ("content", "told"),
    [(b"PK\3\4\x14\0\0\0\x08\0\0\0!\0", "not a text file"), (b"x" * 1_000_001, "limit of 1 MB")],
    ids=["binary", "large"],
)
def test_other_files_are_refused(tmp_path, content, told):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=told):
        read_text(tmp_path / "file", 1)
