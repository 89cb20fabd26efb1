import csv
import io
import json
import random

import pytest

from idadmin.text.escape import pieces, spreadsheet_cell, spreadsheet_json, visible


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("two words é 日本語 😀", "two words é 日本語 😀"),
        (" a b  ", "<U+0020>a b<U+0020><U+0020>"),
        ("a\u200b\u202e\xa0\u3164b", "a<U+200B><U+202E><U+00A0><U+3164>b"),
        ("\x1b[2J\x9b\r\n", "<U+001B>[2J<U+009B><U+000D><U+000A>"),
        (" ", "<U+0020>"),
        ("", ""),
    ],
)
def test_invisible_characters_get_a_label(text, shown):
    assert visible(text) == shown


def test_pieces_join_to_the_text_and_no_control_gets_through():
    chance = random.Random(3)
    for _ in range(2000):
        text = "".join(chance.choices("ab é\n\x1b\x7f\u200b\u3000\ud800", k=chance.randint(0, 8)))
        assert "".join(piece.text for piece in pieces(text)) == text
        assert visible(text).isprintable()


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@a", "\ta", "\ra", "\ta=1"])
def test_a_formula_stays_text(text):
    assert spreadsheet_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["a=1", "z-ai/glm-5.3", "me@corp.test", "Plan - draft", "a;b, c", "v1:agent:-1", ""])
def test_other_cells_are_unchanged(text):
    assert (spreadsheet_cell(text), spreadsheet_json([text])) == (text, json.dumps([text]))


def test_no_separator_makes_a_formula():
    assert spreadsheet_cell("a;=1+1") == "a;'=1+1"
    assert spreadsheet_cell(" =1") == "' '=1"
    chance = random.Random(1)
    for _ in range(2000):
        text = "".join(chance.choices('a=+-@＝,;| \t\r\n"\\', k=chance.randint(1, 8)))
        assert spreadsheet_cell(text).replace("'", "") == text
        assert json.loads(spreadsheet_json([[text]])) == [[text]]
        line = io.StringIO()
        csv.writer(line).writerow(["1", spreadsheet_cell(text), spreadsheet_json([[text]])])
        for separator in ",;\t| ":
            for row in csv.reader(io.StringIO(line.getvalue(), newline=""), delimiter=separator):
                formulas = [cell for cell in row if cell.lstrip().startswith(tuple("=+-@＝")) and len(cell.strip()) > 1]
                assert not formulas, (text, separator)
