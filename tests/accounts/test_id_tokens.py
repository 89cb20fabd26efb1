"""Against a provider on loopback that signs whatever claims a test gives it."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from django.contrib.auth import get_user
from django.contrib.auth.models import User

from idadmin.config.oidc import Provider

pytestmark = pytest.mark.django_db

KEY = ec.generate_private_key(ec.SECP256R1())


class Answers(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answers[self.path]
        is_signed = isinstance(answer, str)
        self.send_response(200)
        self.send_header("Content-Type", "application/jwt" if is_signed else "application/json")
        self.end_headers()
        self.wfile.write((answer if is_signed else json.dumps(answer)).encode())

    do_POST = do_GET


@pytest.fixture(scope="module")
def server():
    with HTTPServer(("127.0.0.1", 0), Answers) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def sign_in(server, settings, client):
    issuer = f"http://127.0.0.1:{server.server_port}"
    settings.PROVIDER = Provider(issuer, "idadmin", "secret")
    endpoints = ("authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri")

    def signed(claims):
        return jwt.encode({name: value for name, value in claims.items() if value}, KEY, "ES256", {"kid": "k"})

    def sign_in(changes):
        server.answers = {
            "/.well-known/openid-configuration": {"issuer": issuer} | {name: f"{issuer}/{name}" for name in endpoints},
            "/jwks_uri": {"keys": [jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), True) | {"kid": "k"}]},
        }
        asked = dict(parse_qsl(urlsplit(client.get("/oidc/authenticate/").url).query))
        details = {"iss": issuer, "aud": "idadmin", "sub": "s1"}
        token = signed(details | {"exp": int(time.time()) + 300, "nonce": asked["nonce"]} | changes)
        server.answers["/token_endpoint"] = {"id_token": token, "access_token": "a"}
        server.answers["/userinfo_endpoint"] = signed(details)
        return client.get("/oidc/callback/", {"state": asked["state"], "code": "c"})

    return sign_in


@pytest.mark.parametrize("changes", [{}, {"azp": "idadmin"}, {"aud": ["idadmin", "api"], "azp": "idadmin"}])
def test_a_token_for_this_client_signs_in(client, sign_in, changes):
    assert (sign_in(changes).url, get_user(client).username) == ("/", "s1")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"exp": None}, "MissingRequiredClaimError('exp')"),
        ({"exp": 1}, "expired"),
        ({"azp": "other"}, "another client"),
        ({"aud": ["idadmin", "other"], "azp": "other"}, "another client"),
        ({"aud": "other"}, "InvalidAudienceError"),
        ({"aud": None}, "MissingRequiredClaimError('aud')"),
        ({"iss": "https://elsewhere.test"}, "InvalidIssuerError"),
        ({"iss": None}, "MissingRequiredClaimError('iss')"),
        ({"nonce": None}, "another sign-in"),
    ],
)
def test_any_other_token_is_refused(sign_in, caplog, changes, cause):
    assert (sign_in(changes).status_code, User.objects.count()) == (403, 0)
    assert cause in caplog.text
