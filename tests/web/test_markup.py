from datetime import UTC, datetime, timedelta, timezone

import pytest
from django.template import Context, Template
from django.utils.html import strip_tags

from idadmin.content import Content
from idadmin.stores.types.plans import Move
from idadmin.web.render import markup
from idadmin.web.render.history_graph import Lanes

FLAT, SPLIT = ("Acme", "a/b"), ("Acme/a", "b")


def draw(source, **context):
    return Template("{% load ui %}" + source).render(Context(context))


def test_markup_in_an_id_stays_text():
    assert "&lt;img src=x&gt;" in draw("{{ id|address }}", id="<img src=x>")
    assert "<img" not in draw("{{ id|shown }}{{ key|key }}{% copy id %}", id='"><img>', key=["<img>", "<img>"])


def test_invisible_characters_get_a_label_and_lose_their_effect():
    shown = markup.address("a\N{RIGHT-TO-LEFT OVERRIDE}b\n")
    assert strip_tags(shown) == "aU+202EbU+000A"


def test_a_sentence_draws_its_keys_and_stays_text():
    shown = markup.prose('Keep ["Acme", "<a\\"b>"] and <b> or ["broken')
    assert shown.count('class="split"') == 1
    assert strip_tags(shown) == "Keep Acme, &lt;a&quot;b&gt; and &lt;b&gt; or [&quot;broken"


def test_the_empty_id_is_named():
    assert strip_tags(markup.key(("Acme", ""))) == "Acme, empty"


@pytest.mark.parametrize(
    ("text", "flaw", "marked"),
    [
        ("default:v1:a:b:c", (0, 8), "<mark>default:</mark>v1:a:b:c"),
        ("one two", (4, 7), "one <mark>two</mark>"),
        ("a ", (1, 2), 'a<mark><span class="unseen">U+0020</span></mark>'),
        ("v1:a:b:", (7, 7), 'v1:a:b:<mark><span class="unseen">empty</span></mark>'),
    ],
)
def test_the_offending_span_is_marked(text, flaw, marked):
    assert f">{marked}</bdi>" in markup.address(text, flaw)


def test_a_time_is_given_in_utc_with_its_age():
    moment = datetime(2020, 1, 1, 1, 30, tzinfo=timezone(timedelta(hours=2)))
    assert strip_tags(markup.when(moment)).startswith("2019-12-31 23:30:00 UTC ")
    assert markup.age(datetime.now(UTC) - timedelta(hours=3, minutes=59)) == "3 h ago"
    assert markup.age(datetime.now(UTC) + timedelta(days=2, minutes=1)) == "in 2 d"


def test_content_and_diffs_mask_secrets_and_keep_numbers():
    left, right = Content('{"price": 1.10, "apiKey": "one", "<b>": 1}'), Content('{"price": 1.1, "apiKey": "two"}')
    shown = draw("{% content left %}{% diff left right %}", left=left, right=right)
    assert "1.10" in shown
    assert "3 differences" in shown
    assert not any(text in shown for text in ('"one"', '"two"', "<b>"))


def test_a_lane_runs_from_its_newest_version_to_its_oldest():
    lanes = Lanes([SPLIT, FLAT, SPLIT, FLAT], leading=[FLAT])
    assert [lanes.row(at).count("<line") for at in range(4)] == [1, 2, 2, 1]
    assert 'class="lane-1 plain" cx="40"' in lanes.row(0)
    assert 'class="ring"' in lanes.row(1, "collides")


def test_the_merge_picture_gives_old_and_new_numbers_newest_first():
    moves = [Move(FLAT, "v1", "v1", None), Move(SPLIT, "v1", "", None), Move(SPLIT, "v3-v4", "v6-v7", None, 2)]
    shown = draw("{% merge_lanes moves target %}", moves=moves, target=FLAT)
    assert " ".join(strip_tags(shown).split()).endswith(
        "One history under Acme, a/b Acme/a, b v3-v4 (2 versions) → v6-v7 "
        "Acme/a, b v1 set aside in the journal Acme, a/b v1 unchanged"
    )
    assert shown.count("<path") == 2
