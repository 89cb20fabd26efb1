"""A whole Django project with nothing but the admin. It has the same columns and page size as idadmin's lists."""

import os
import secrets

import django
from django.conf import settings
from django.contrib import admin, auth
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import models
from django.urls import path

from idadmin.config.parsers import state_database
from idadmin.stores.limits import PAGE_SIZE

PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]

settings.configure(
    SECRET_KEY=secrets.token_hex(32),
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    TIME_ZONE="UTC",
    DATABASES={
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{os.environ['FOLDER']}/users.sqlite3"},
        "store": state_database(os.environ["STORE"]) | {"CONN_MAX_AGE": None},
    },
    INSTALLED_APPS=[
        "tests.tools.benchmark",
        *(f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "sessions", "messages")),
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": PROCESSORS},
        }
    ],
)
django.setup()


class MemoryNode(models.Model):
    id = models.TextField(primary_key=True)  # The admin refuses the table's composite key.
    created_at = models.DateTimeField(db_column="createdAt")
    created_by = models.TextField(db_column="createdBy")
    concept = models.TextField()
    type = models.TextField()

    class Meta:
        managed = False
        db_table = "MemoryNodes"

    def __str__(self):
        return self.id


@admin.register(MemoryNode)
class MemoryNodeAdmin(admin.ModelAdmin):
    list_display = ["id", "type", "created_at", "created_by"]
    list_per_page = PAGE_SIZE
    search_fields = ["id"]

    def get_queryset(self, request):
        return super().get_queryset(request).using("store")


urlpatterns = [path("admin/", admin.site.urls)]
call_command("migrate", verbosity=0, skip_checks=True)
auth.get_user_model().objects.create_superuser("admin", password=os.environ["PASSWORD"])
site = get_wsgi_application()
