import pytest
from django.template.loader import render_to_string

from idadmin.stores.config import StoreConfig
from tests.support.reading import Page, fragment, visit


@pytest.fixture
def down(settings, tmp_path):
    settings.STORES = {"down": StoreConfig("down", f"host={tmp_path} password=hunter2")}


@pytest.mark.parametrize(("writable", "words"), [(True, "writable"), (False, "read-only")])
def test_a_stores_pages_say_whether_it_is_writable(viewer, add_store, mesh_db, writable, words):
    add_store("portal", mesh_db, writable=writable)
    assert f"</svg>{words}</span>" in viewer.get("/stores/portal/browse/").text


def test_an_unknown_store_is_not_found(viewer, down):
    assert "The stores are: down." in visit(viewer, "/stores/other/browse/", 404).text


def test_a_store_that_is_down_is_named_with_the_cause_and_without_its_password(viewer, down):
    response = viewer.get("/stores/down/browse/")
    assert "The store cannot be used" in Page(response, 503).text
    assert 'class="storebar"' in response.text
    assert "hunter2" not in response.text


def test_an_error_in_a_fragment_is_a_fragment(viewer, down):
    assert fragment(viewer, "/stores/down/node/?path=a", 503).elements[0][1]["class"] == "problem"


def test_a_history_restore_gets_the_whole_page(viewer, down):
    headers = {"HX-Request": "true", "HX-History-Restore-Request": "true"}
    assert "<html" in viewer.get("/search/?q=a", headers=headers).text


def test_no_page_is_cached(viewer):
    response = viewer.get("/search/")
    assert "no-store" in response["Cache-Control"]
    assert "HX-Request" in response["Vary"]


def test_a_form_carries_line_ends_exactly(viewer):
    response = viewer.get("/search/", {"carried": "path=a%0Ab&type=old", "type": "new"})
    assert response["Location"] == "?path=a%0Ab&type=new"


def test_the_page_for_a_server_error_needs_no_request():
    assert "Something went wrong" in render_to_string("500.html")
