import tempfile

import pytest

from idadmin.demo import binaries


@pytest.fixture
def downloads(monkeypatch, tmp_path):
    """An ordinary user's downloads, recorded and not made. TEST_POSTGRES_BIN=conda-forge makes a real one."""
    made = []

    def download(prefix):
        prefix.mkdir()
        made.append(prefix)

    monkeypatch.setattr(binaries, "_download", download)
    monkeypatch.setattr(binaries, "is_root", lambda: False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    return made


def test_without_installed_programs_they_are_downloaded_once(downloads, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(binaries, "USUAL_FOLDERS", ())
    found = {binaries.find_binaries(), binaries.find_binaries()}
    [prefix] = downloads
    assert found == {prefix / "bin"}
    assert prefix.is_relative_to(tmp_path / "home")


def test_a_very_long_home_gets_a_cache_with_a_short_path(downloads, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / ("long" * 60)))
    assert "longlong" not in str(binaries.conda_binaries())
