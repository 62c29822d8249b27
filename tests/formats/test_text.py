import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cluedo_env import CluedoError, Rules
from cluedo_env.files import parse_json, read_text, write_atomic

TEXTS = ["", "ä", "Öö", "Köysi", "Keittiö\n", "Åsa näyttää", "Küche", "Straße", "„Grün“ – 5 €", "#.é.#" * 40]  # noqa: RUF001
SAVED_AS = {
    "utf-8": lambda text: text.encode(),
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16 le": lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    "utf-16 be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "file.txt"

    def read(data):
        path.write_bytes(data)
        return read_text(path)

    return read


@pytest.mark.parametrize("encoding", SAVED_AS)
def test_short_texts_open_as_they_were_saved(read, encoding):
    declaring = ['<?xml version="1.0" encoding="koi8-r"?> ä', "# coding: cp437\nä"]
    for text in (*TEXTS, *declaring):
        assert read(SAVED_AS[encoding](text)) == text


@given(text=st.text(st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff\xa0")))
def test_any_unicode_opens_unchanged(read, text):
    for encoding in ("utf-8", "utf-8 with a mark", "utf-16 le", "utf-16 be"):
        assert read(SAVED_AS[encoding](text)) == text


@given(text=st.text("abk :\näöåÄÖÅüÜßéèñ€“”…", min_size=1, max_size=12))
def test_windows_1252_is_never_taken_for_another_code_page(read, text):
    data = f"{text} ä".encode("cp1252")  # the last letter makes it invalid as UTF-8
    assert read(data) == f"{text} ä"


def test_a_stray_byte_leaves_the_letters_alone(read):
    assert read("Köysi ".encode("cp1252") + b"\x81").startswith("Köysi ")


@pytest.mark.parametrize("data", [b"PK\3\4\x14\0\0\0", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
def test_what_is_not_text_is_refused(read, data):
    with pytest.raises(CluedoError, match="not a text file"):
        read(data)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": 1,\n // mine\n "b": 2}', "line 2 column 2: JSON has no comments"),
        ('/* mine */ {"a": 1}', "no comments"),
        ('{"a": 1} # mine', "no comments"),
        ('{"a": [1, 2,\n]}', "trailing comma"),
        ('{"a": 1, }', "trailing comma"),
        ("{'a': 1}", "straight double quotes"),
        ('{"a": None}', "true, false and null"),
        ('{"a": [plum]}', "quotes around every key and text"),
        ('{"a": "// ,]" "b": 2}', "Expecting ',' delimiter"),
    ],
)
def test_what_json_forbids_is_named(text, cause):
    with pytest.raises(CluedoError, match=cause):
        parse_json(text, "the file")


def test_a_number_in_quotes_is_named():
    with pytest.raises(CluedoError, match="not the text '1'; write it without quotes"):
        Rules(bonus_cards=True, deck={"format": "1", "cards": [{"effect": "roll_again"}]})


def test_a_text_in_parts_is_written_whole_or_not_at_all(tmp_path):
    write_atomic(path := tmp_path / "file", iter(["a", "ä"]))
    with pytest.raises(ZeroDivisionError):
        write_atomic(path, (str(1 / number) for number in (1, 0)))
    assert (read_text(path), list(tmp_path.iterdir())) == ("aä", [path])
