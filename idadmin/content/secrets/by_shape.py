"""Secrets that need no name: a vendor's prefix, or a long run of random characters."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

SHORTEST = 20
_PREFIXES = (
    r"sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|gl(?:pat|dt|rt|ptt|cbt|oas|soat|sa)[-_]|xox[a-z]-|xapp-"
    r"|AIza|GOCSPX-|ya29\.|pypi-AgE|dckr_pat_|do[por]_v1_|shp(?:at|ss|ca)_|hvs\.|lin_api_"
)
# These prefixes also begin ordinary names, such as npm_config_registry, so an unbroken run must follow.
_SHORT_PREFIXES = "npm_|hf_|gsk_|xai-|pplx-|r8_|dapi"
_KNOWN = re.compile(
    rf"(?<![\w-])(?:(?:{_PREFIXES})[\w-]{{20,}}(?:\.[\w-]+)*|(?:{_SHORT_PREFIXES})[A-Za-z0-9]{{30,}}"
    r"|A[KS]IA[0-9A-Z]{16}|SG\.[\w-]{16,64}\.[\w-]{16,}|eyJ[\w-]{8,8000}+(?:\.[\w-]*)+|Bearer [\w.~+/=-]{16,}"
    r"|[\w~.-]{3}[78]Q~[\w~.-]{30,})"  # Entra's client secrets
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?s:.*?)(?:-----END [A-Z ]{0,40}-----|\Z)"
)
_KNOWN_HINT = re.compile(rf"{_PREFIXES}|{_SHORT_PREFIXES}|AKIA|ASIA|SG\.|eyJ|Bearer |Q~|PRIVATE KEY")
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/webhooks/"
    r"|webhook\.office\.com/|api\.telegram\.org/bot)([\w@:/-]+)"
)
# A run that continues an id, a URL or a data URI is a part of that.
_RUN = re.compile(r"(?<![\w+/:.-])(?<!base64,)[A-Za-z0-9+/_-]{32,}={0,2}")
_PATH_OR_DIGEST = re.compile(r"/?_?(?:[A-Z]?[a-z]{3,}+|[A-Z]{3,}+)++[\d_-]*/|sha\d+-")
_NOT_RANDOM = re.compile(r"^[a-z]+[_-]|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,})")
_PIECE = re.compile("[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_KINDS = [re.compile(f"[{kind}]+") for kind in ("a-z", "A-Z", "0-9")]
_JUDGED = 200


def known_tokens(text: str) -> Iterator[Span]:
    if _KNOWN_HINT.search(text):
        yield from (found.span() for found in _KNOWN.finditer(text))
    if "/" in text:
        yield from (found.span(1) for found in _WEBHOOK.finditer(text))


def random_tokens(text: str) -> Iterator[Span]:
    return (run.span() for run in _RUN.finditer(text) if _is_random(run[0][:_JUDGED]))


def _is_random(run: str) -> bool:
    """Random text changes between small letters, capitals and digits about every second character. Words do not."""
    rest = _NOT_RANDOM.sub("", run)
    if len(rest) < 32 or _PATH_OR_DIGEST.match(run) or sum(map(rest.count, "/_-")) > len(rest) / 7:
        return False
    small, capitals, digits = (len(kind.findall(rest)) for kind in _KINDS)
    is_mixed = min(small, capitals) >= 3 or (digits >= 4 and rest.isalnum())
    return is_mixed and len(rest) / len(_PIECE.findall(rest)) < (3.2 if digits else 2.8)
