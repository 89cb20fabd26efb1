"""Which names suggest a secret, in any spelling."""

import re
from functools import lru_cache

_WORD = re.compile("[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_KEY_KINDS = (
    "api|private|priv|access|secret|signing|encryption|master|license|licence|account|subscription|client|app|auth"
    "|session|ssh|shared|provider|hmac|service|admin|recovery|webhook"
)
_COUNTED = "max|min|num|total|input|output|prompt|completion|cached?|reasoning|thinking|context|budget|used|estimated"
# These match a name's words in lower case, joined by underscores.
_SECRET = re.compile(
    r"pass_?(word|wd|phrase|code)|credential|encrypted|cipher_?text|conn(ection)?_?str|authori[sz]ation"
    r"|(secret|token|cookie)s?(hash|value|string)?(_|$)"
    rf"|({_KEY_KINDS})_?keys?(hash|value|pem)?(_|$)"
    r"|(code|key|pin)_?(hash|verifier|material)|(auth|access|recovery|backup|verification|reset)_?codes?$"
    r"|e_?mails?(_?(address(es)?|hash|to|from|lower|normalized))?$|(card|social_?security)_?number"
    r"|(^|_)(jwt|bearer|auth|t?otp|ssn|cvv|salt|psk)$|pwd?$|_pats?$|^(pin|sig|pass|pat)$"
)
# Any other key or pass is a secret too, unless the word before it makes it harmless.
_KEY_OR_PASS = re.compile(r"(?<![a-z])([a-z]+)_?(keys?|pass)(_?(hash|value|pem|hex|base|b))?$")
_HARMLESS = {
    "key": re.compile(
        "sort(ing)?|order|date|time|day|week|month|year|period|partition|shard|row|column|range|primary|foreign|unique"
        "|composite|natural|surrogate|index|lookup|group(ing)?|cache|idempotency|dedupe?|correlation|routing|public|pub"
        "|translation|locale|language|message|label|title|name|icon|field|property|item|node|parent|object"
        "|issue|project|category|type|shortcut|hot|ctrl|alt|shift|meta|mon|don|tur|hoc|joc|whis|turn|low"
    ),
    "pass": re.compile(
        "com|encom|by|sur|tres|over|under|first|second|third|last|single|multi|one|two|low|high|band|render|boarding"
        "|season|day|tests?|checks?|must|should|did"
    ),
}
_IDENTIFIER = re.compile(
    r"(^|_)(ids?|[gu]uid|hash|sha|digest|checksum|etag|fingerprint|path|ref|namespace|public_key)$"
)
_ABOUT_A_SECRET = re.compile(
    r"_(count|limit|budget|usage|used|length|type|kind|name|id|ids|ref|at|ttl|expiry|expires|expiration|seconds"
    r"|policy|endpoint|scopes?|status|cost|price)$"
    rf"|^(token|authori[sz]ation)_ur[il]$|(^|_)({_COUNTED})_?tokens$|tokens_per_|_per_(\w+_)?tokens?$"
)


def squashed(name: str) -> str:
    """Return one form for `apiKey`, `api_key` and `API-KEY`."""
    return "".join(filter(str.isalnum, name)).casefold()


def suggests_secret(name: str) -> bool:
    # The end of a name says what it holds, and the bound keeps a huge key out of the cache.
    return _suggests_secret(name[-100:])


def suggests_identifier(name: str) -> bool:
    """Whether a value under this name is expected to look random."""
    return bool(_IDENTIFIER.search(_words(name[-100:])))


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    return "_".join(_WORD.findall(name)).lower()


@lru_cache(maxsize=4096)
def _suggests_secret(name: str) -> bool:
    words = _words(name)
    if name == "Pat" or _ABOUT_A_SECRET.search(words):
        return False
    if _SECRET.search(words) or _SECRET.fullmatch(name.lower()):
        return True
    found = _KEY_OR_PASS.search(words) if "key" in words or "pass" in words else None
    return found is not None and not _HARMLESS["pass" if found[2] == "pass" else "key"].fullmatch(found[1])
