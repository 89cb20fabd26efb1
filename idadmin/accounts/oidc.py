"""The OpenID Connect code flow with PKCE, set up from the provider's discovery document."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import jwt
import requests
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from mozilla_django_oidc.views import OIDCAuthenticationRequestView

from idadmin.accounts.identities import Claims, admit
from idadmin.config.oidc import Provider

TIMEOUT_SECONDS = 10
CLOCK_SKEW_SECONDS = 60
ALGORITHMS = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)]

log = logging.getLogger(__name__)


def begin(request: HttpRequest) -> HttpResponse:
    """Redirect to the provider."""
    with _provider_errors_as_denials():
        response: HttpResponse = _Redirect.as_view()(request)
    return response


def finish(request: HttpRequest) -> User:
    """Return the user whom the provider has sent back, or raise a PermissionDenied with the cause."""
    attempt = request.session.get("oidc_states", {}).pop(request.GET.get("state"), None)
    if attempt is None:
        raise PermissionDenied("This sign-in was not started in this browser, or is used up. Try again.")
    request.session.modified = True
    with _provider_errors_as_denials():
        user = _Backend().authenticate(request, nonce=attempt["nonce"], code_verifier=attempt["code_verifier"])
    if not isinstance(user, User):
        raise PermissionDenied("The identity provider did not sign you in.")
    return user


@contextmanager
def _provider_errors_as_denials() -> Iterator[None]:
    try:
        yield
    except (requests.RequestException, jwt.PyJWTError, SuspiciousOperation, KeyError) as error:
        _discover.cache_clear()
        log.warning("Single sign-on failed: %r", error)
        raise PermissionDenied(
            "The identity provider could not be reached, or gave an answer that idadmin cannot accept. "
            "The server's log has the cause."
        ) from None


def _provider() -> Provider:
    if not settings.PROVIDER:
        raise Http404
    return settings.PROVIDER


@cache
def _discover(issuer: str) -> Any:
    response = requests.get(f"{issuer}/.well-known/openid-configuration", timeout=TIMEOUT_SECONDS)
    response.raise_for_status()
    return response.json()


def _library_setting(name: str, *default: Any) -> Any:
    provider = _provider()
    found = _discover(provider.issuer)
    methods = found.get("token_endpoint_auth_methods_supported", ["client_secret_basic"])
    return {
        "OIDC_OP_AUTHORIZATION_ENDPOINT": found["authorization_endpoint"],
        "OIDC_OP_TOKEN_ENDPOINT": found["token_endpoint"],
        "OIDC_OP_USER_ENDPOINT": found["userinfo_endpoint"],
        "OIDC_OP_JWKS_ENDPOINT": found["jwks_uri"],
        "OIDC_TOKEN_USE_BASIC_AUTH": "client_secret_basic" in methods,
        "OIDC_RP_CLIENT_ID": provider.client_id,
        "OIDC_RP_CLIENT_SECRET": provider.client_secret,
        "OIDC_RP_SCOPES": provider.scopes,
        "OIDC_AUTHENTICATION_CALLBACK_URL": "sso_callback",
        "OIDC_USE_PKCE": True,
        "OIDC_TIMEOUT": TIMEOUT_SECONDS,
    }.get(name, *default)


def _redirect_uri(request: HttpRequest) -> dict[str, str]:
    """Build the redirect URI. IDADMIN_URL wins, because a proxy may pass on another Host."""
    return {"redirect_uri": request.build_absolute_uri(settings.PUBLIC_URL + reverse("sso_callback"))}


class _Redirect(OIDCAuthenticationRequestView):  # type: ignore[misc]
    get_settings = staticmethod(_library_setting)
    get_extra_params = staticmethod(_redirect_uri)


class _Backend(OIDCAuthenticationBackend):  # type: ignore[misc]
    get_settings = staticmethod(_library_setting)

    def get_token(self, payload: dict[str, str]) -> Any:
        return super().get_token(payload | _redirect_uri(self.request))

    def verify_token(self, token: str, nonce: str | None = None) -> Claims:
        """Verify the audience and the issuer too, which the library's own check leaves out."""
        claims: Claims = jwt.decode(
            token,
            self.retrieve_matching_jwk(token),
            ALGORITHMS,
            audience=_provider().client_id,
            issuer=_discover(_provider().issuer)["issuer"],
            leeway=CLOCK_SKEW_SECONDS,
            # Only the ID token has a nonce. Signed user details come here too, and need not expire.
            options={"require": ["sub", "exp"] if nonce else ["sub"]},
        )
        if claims.get("azp", _provider().client_id) != _provider().client_id:
            raise jwt.InvalidTokenError("The token was issued to another client")
        if claims.get("nonce") != nonce:
            raise jwt.InvalidTokenError("The token is for another sign-in")
        return claims

    def get_or_create_user(self, access_token: str, id_token: str, payload: Claims) -> User:
        details = self.get_userinfo(access_token, id_token, payload)
        if details.get("sub") != payload["sub"]:
            raise jwt.InvalidTokenError("The user's details are for another subject")
        return admit(_provider(), details | payload)
