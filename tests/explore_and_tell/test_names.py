import pytest

from datasets_etcap.errors import InputError
from explore_and_tell.names import read_names

NAMES = ("teapot", "crème brûlée", "first aid kit")


@pytest.mark.parametrize(
    "typed", ["teapot,crème brûlée,first aid kit", " teapot; cre\u0300me  brûlée, first_aid_kit,Teapot,"]
)
def test_typed_names(typed):
    assert read_names(typed) == NAMES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "teapot\ncrème brûlée\nfirst aid kit",
        'Name\r\n"teapot";\r\n\r\ncrème brûlée\t\r\n# a note, too\r\nfirst aid kit,,\r\n',
        "teapot, crème brûlée, first aid kit\n",
    ],
)
def test_saved_names(tmp_path, encoding, text):
    (tmp_path / "my words").write_bytes(text.encode(encoding))
    assert read_names(str(tmp_path / "my words")) == NAMES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must give 1 to 2,000 names, not 0"),
        ("1,teapot\n2,hammer\n", "several columns"),
        ('["teapot"]', "looks like JSON"),
        ("teapot\n42\n", "'42' is no name"),
        ("x" * 101, "at most 100 characters"),
        ("".join(f"thing {number}\n" for number in range(2001)), "not 2,001"),
        ("a\n" * 600_000, "at most 1,000,000 bytes"),
    ],
    ids=range(7),
)
def test_an_unclear_file_is_refused(tmp_path, text, cause):
    (tmp_path / "names.txt").write_text(text)
    with pytest.raises(InputError, match=f"names.txt: .*{cause}"):
        read_names(str(tmp_path / "names.txt"))


def test_a_mistyped_file_is_not_taken_for_a_name(cabot_error):
    assert "absent.txt: No such file" in cabot_error("explore", "--model", "open", "--names", "absent.txt")


@pytest.mark.parametrize("command", [["explore"], ["caption", "a.png"], ["evaluate", "--split", "test"]])
def test_the_embedded_model_does_not_ignore_names(cabot_error, command):
    assert "--names needs --model open" in cabot_error(*command, "--names", "teapot")


@pytest.mark.parametrize("name", ["kit\x00", "\x1b[32mkit"])
def test_a_control_character_is_refused(name):
    with pytest.raises(InputError, match="control character"):
        read_names(f"teapot,{name}")
