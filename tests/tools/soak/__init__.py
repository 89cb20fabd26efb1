"""The soak. The tests' helpers, which it shares, import idadmin's models."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
django.setup()
