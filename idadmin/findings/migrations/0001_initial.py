import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("store", models.TextField()),
                ("scope", models.TextField()),
                ("place", models.TextField()),
                ("canonical", models.TextField()),
                ("rule", models.TextField()),
                ("severity", models.TextField()),
                ("address", models.TextField()),
                ("folder", models.TextField()),
                ("keys", models.JSONField()),
                ("target", models.JSONField(null=True)),
                ("content_from", models.JSONField(null=True)),
                ("needs", models.JSONField()),
                ("repairable", models.BooleanField()),
                ("safe", models.BooleanField()),
                ("refusal", models.TextField()),
                ("evidence", models.JSONField()),
                ("authors", models.JSONField()),
                ("first_written", models.DateTimeField(null=True)),
                ("last_written", models.DateTimeField(null=True)),
                ("position", models.TextField()),
                ("sighting", models.TextField()),
                ("block", models.IntegerField(db_index=True)),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("new", "New"),
                            ("open", "Open"),
                            ("regressed", "Regressed"),
                            ("ignored", "Ignored"),
                            ("resolved", "Resolved"),
                        ]
                    ),
                ),
                ("first_seen", models.DateTimeField()),
                ("last_seen", models.DateTimeField()),
                ("changed", models.DateTimeField()),
                ("ignored_because", models.TextField(default="")),
                ("ignored_until", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Mute",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("store", models.TextField()),
                ("rule", models.TextField()),
                ("folder", models.TextField()),
                ("reason", models.TextField()),
                ("until", models.DateTimeField(null=True)),
                ("by", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                ("name", models.TextField(primary_key=True, serialize=False)),
                ("server", models.TextField()),
                ("database", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("token", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("block", models.IntegerField(db_index=True)),
                ("store", models.TextField()),
                ("rule", models.TextField()),
                ("severity", models.TextField()),
                ("status", models.TextField()),
                ("safe", models.BooleanField()),
                ("folder", models.TextField()),
                ("authors", models.JSONField()),
                ("findings", models.IntegerField()),
                ("first_written", models.DateTimeField(null=True)),
                ("last_written", models.DateTimeField(null=True)),
                ("first_position", models.TextField()),
                ("last_position", models.TextField()),
                ("last_changed", models.DateTimeField()),
                ("first_address", models.TextField()),
                ("last_address", models.TextField()),
                ("first_canonical", models.TextField()),
                ("last_canonical", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Activity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("by", models.TextField()),
                ("verb", models.TextField()),
                ("text", models.TextField(default="")),
                ("entry", models.TextField(db_index=True, default="")),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="trail", to="findings.finding"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="finding",
            name="mute",
            field=models.ForeignKey(
                db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, to="findings.mute"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                fields=["position", "status", "store", "rule", "severity", "safe"], name="finding_order"
            ),
        ),
        migrations.AddIndex(
            model_name="finding",
            index=models.Index(
                condition=models.Q(("ignored_until__isnull", False)), fields=["ignored_until"], name="finding_wake"
            ),
        ),
    ]
