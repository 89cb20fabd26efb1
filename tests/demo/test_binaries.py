import tempfile

import pytest

from idadmin.demo import DemoError, binaries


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


def test_kept_data_gets_the_version_that_made_it(downloads, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    installed = {tmp_path / "newer": 17, tmp_path / "older": 15}
    monkeypatch.setattr(binaries, "_candidates", lambda: iter(installed))
    monkeypatch.setattr(binaries, "_version", installed.get)
    assert binaries.find_binaries() == tmp_path / "newer"
    assert binaries.find_binaries(15) == tmp_path / "older"
    assert binaries.find_binaries(binaries.CONDA_VERSION) == downloads[0] / "bin"
    with pytest.raises(DemoError, match=r"PostgreSQL 16.*--reset"):
        binaries.find_binaries(16)
