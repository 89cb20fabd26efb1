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
    r"|(^|_)(pwd|jwt|bearer|auth|t?otp|ssn|cvv|salt)$|^(pin|sig|((db|smtp|user)_?)?pass)$"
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


@lru_cache(maxsize=4096)
def _suggests_secret(name: str) -> bool:
    words = "_".join(_WORD.findall(name)).lower()
    return bool(_SECRET.search(words) or _SECRET.fullmatch(name.lower())) and not _ABOUT_A_SECRET.search(words)
