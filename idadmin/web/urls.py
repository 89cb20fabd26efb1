"""The dashboard's pages. An address travels in the query string, where no proxy tidies its slashes."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
