"""Where people reach the dashboard, for the links that commands print."""

from django.conf import settings

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


def remember_address(address: str) -> None:
    (settings.HOME / "address").touch(0o600)
    (settings.HOME / "address").write_text(address)


def dashboard_address() -> str:
    """Return IDADMIN_URL, or else where the last server with this state folder listened."""
    remembered = settings.HOME / "address"
    listened = remembered.read_text() if remembered.exists() else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    return settings.PUBLIC_URL or listened
