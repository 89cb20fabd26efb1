import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idadmin.identity.searched import MOST_GUESSES, MOST_READINGS, guesses, search_readings
from idadmin.stores import check_text

PATH = "Acme/Docs/z-ai/glm-5.3"


@pytest.mark.parametrize(
    "text",
    [
        *(f"{PATH}.", f"({PATH})", f"({PATH}).", f"[{PATH}],", f"{{{PATH}}}", f"{PATH})", f"({PATH}", f"**{PATH}**:"),
        *(f'("{PATH}").', f"“{PATH}.”", f"@{PATH}", f"…/{PATH}", f".../{PATH}", f"[[{PATH}]]", f"`{PATH}`?"),
        *(f"https://portal.example/{PATH}", f"<http://portal:8080/{PATH}/?tab=1#top>.", f"portal:8080/{PATH}"),
        *(f"[the model](https://portal.example/{PATH})", f"<https://portal.example/{PATH}|the model>"),
        *(f"HTTPS://portal.example/#/{PATH}", "https://portal.example/Acme%2FDocs%2Fz-ai%2Fglm-5.3"),
        *(f"http://127.0.0.1:8000/stores/portal/node/?path={PATH}&place=acme.mesh_nodes", f"/search/?q={PATH}"),
        f"https://ops.example/login/?next=/stores/portal/diff/%3Fpath%3D{PATH}%26left%3D1",
        *('["Acme/Docs", "z-ai/glm-5.3"]', f'["","{PATH}"]', f' ["{PATH}"].', "('Acme/Docs/z-ai', 'glm-5.3')"),
        *('`["Acme/Docs", "z-ai/glm-5.3"]`', "[“Acme/Docs”, “z-ai/glm-5.3”]", r"[\"Acme/Docs\", \"z-ai/glm-5.3\"]"),
    ],
)
def test_the_verbatim_text_comes_first_and_the_bare_address_last(text):
    forms = search_readings(text)
    assert (forms[0], forms[-1]) == (text, PATH)


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("(Acme/Report (final)).", "Acme/Report (final)"),
        ("(Acme/Globex Inc.)", "Acme/Globex Inc."),
        ("https://ops.example/stores/portal/node/?path=Acme/a%26b%20%2541%23&place=x", "Acme/a&b %41#"),
        ("https://portal.example/Acme/C++%20%3F", "Acme/C++ ?"),
        (r'["Acme", "say \"hi\"\u00a0"]', 'Acme/say "hi"\xa0'),
        ("v1:agents:agent:a<U+00A0>", "v1:agents:agent:a\xa0"),
        ("North-Lab.eu/Notebooks", "North-Lab.eu/Notebooks"),
    ],
)
def test_an_address_keeps_its_own_punctuation(text, address):
    assert address in search_readings(text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"https://portal.example/app/node/{PATH}",
            f"https://portal.example/{PATH}/Edit",
            f"portal.example/{PATH}",
            f"See https://portal.example/{PATH} too",
        ),
        *(f"https://portal.example/open?node={PATH}", f"12:00 ERROR could not save '{PATH}': conflict"),
        *("Acme/Docs, z-ai/glm-5.3", " Acme/Docs | z-ai/glm-5.3", f"level=warn path={PATH} tries=3"),
        "Key (namespace, id)=(Acme/Docs, z-ai/glm-5.3) already exists.",
    ],
)
def test_a_part_of_a_url_a_key_or_a_sentence_is_a_guess(text):
    assert PATH in guesses(search_readings(text))


@pytest.mark.parametrize("text", [PATH, "Assistant", "v1:agents:agent:a1", "North-Lab.eu/Notebooks"])
def test_a_clean_text_has_one_reading_and_no_guess(text):
    assert (search_readings(text), guesses([text])) == ([text], [])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*"([{<>}])\"'`.,|=/:?%*@ a", "http://", "%00", "<U+D800>", r"\u0000", "?path="])))
def test_any_text_gives_a_few_forms_that_a_store_can_hold(pieces):
    forms = search_readings("".join(pieces) or "a")
    assert len(forms) <= MOST_READINGS
    assert len(parts := guesses(forms)) <= MOST_GUESSES
    assert all(check_text(text) for text in forms + parts)
