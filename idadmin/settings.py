"""Django's settings, all derived from the IDADMIN_ variables that docs/deployment.md lists."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any

from idadmin.config import log_filters, parsers
from idadmin.config.env import Variables
from idadmin.config.home import read_home, secret_key
from idadmin.config.oidc import read_provider
from idadmin.config.store_settings import read_stores

_variables = Variables(os.environ)

STORES = read_stores(_variables)
AUDIT_EVERY: timedelta | None = _variables.read("AUDIT_EVERY", parsers.interval, None)
AUDIT_THROTTLE: int = _variables.read("AUDIT_THROTTLE", parsers.percent, 100)
METRICS_TOKEN = _variables.text("METRICS_TOKEN")
PROVIDER = read_provider(_variables)
HOME = read_home(_variables)

# The public address

_public = _variables.read("URL", parsers.public_address, None)
PUBLIC_URL = _public.geturl() if _public else ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _public:
    ALLOWED_HOSTS.append(_public.netloc.removesuffix(f":{_public.port}"))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public and _public.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _public.netloc
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^(health|metrics)/?$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# State

_sqlite: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "state.sqlite3",
    "OPTIONS": {
        # A finding takes 1 KB, so larger pages save a quarter of the time. Only a new state gets them.
        "init_command": "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
    },
    "TEST": {"NAME": HOME / "test.sqlite3"},  # A file, because jobs run in threads.
}
_database = _variables.read("DATABASE_URL", parsers.state_database, _sqlite)
DATABASES = {"default": _database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
SECRET_KEY = secret_key(HOME)

# The application

INSTALLED_APPS = [
    "idadmin.accounts",
    "idadmin.jobs",
    "idadmin.findings",
    "idadmin.repairs",
    "idadmin.web",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "template_partials",
    "axes",
]
MIDDLEWARE = [
    "idadmin.web.access.LongUrlMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "idadmin.web.state_errors.StateErrorMiddleware",
    "idadmin.web.state_errors.StrictSessionMiddleware",
    "idadmin.web.access.KnownHostMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "idadmin.web.access.SignInRequiredMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "idadmin.web.middleware.DashboardMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "idadmin.urls"
TIME_ZONE = "UTC"
USE_I18N = False

# The wheel keeps in idadmin_assets what a checkout has at its top level.
_top = Path(__file__).resolve().parent.parent
_assets = _top / "idadmin_assets" if (_top / "idadmin_assets").is_dir() else _top
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "idadmin.web.context.shell",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

# Signing in

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "overview"
LOGOUT_REDIRECT_URL = "login"
SESSION_COOKIE_AGE = 12 * 3600  # A role that the provider takes away lasts no longer than this.
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "idadmin.accounts.backends.LocalBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator"}
    for rule in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
CSRF_FAILURE_VIEW = "idadmin.web.access.csrf_failure"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_CALLABLE = "idadmin.accounts.backends.attempted_name"
AXES_LOCKOUT_CALLABLE = "idadmin.web.views.accounts.login.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
SILENCED_SYSTEM_CHECKS = ["axes.W006"]  # It asks to count by address, which behind a proxy locks out everyone.

_log_filters = [log_filters.shorten_state_error, log_filters.hide_link_token]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(message)s", "datefmt": "%Y-%m-%dT%H:%M:%SZ"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line", "filters": _log_filters}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"idadmin": {"level": "INFO"}, "django": {"level": "ERROR"}},
}
