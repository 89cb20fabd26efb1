import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("findings", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Approval",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("store", models.TextField()),
                ("subject", models.TextField(unique=True)),
                ("sentence", models.TextField()),
                ("url", models.TextField()),
                ("reason", models.TextField()),
                ("asked_by", models.TextField()),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("approved_by", models.TextField(default="")),
                ("approved_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.TextField(primary_key=True, serialize=False)),
                ("store", models.TextField()),
                ("contents", models.TextField(db_index=True)),
                ("selection", models.TextField()),
                ("exceptions", models.JSONField()),
                ("by", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("started", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rule", models.TextField()),
                ("place", models.TextField()),
                ("address", models.TextField()),
                ("keys", models.JSONField()),
                ("target", models.JSONField()),
                ("content_from", models.JSONField(null=True)),
                ("needs", models.JSONField()),
                (
                    "outcome",
                    models.TextField(
                        choices=[
                            ("pending", "Pending"),
                            ("repaired", "Repaired"),
                            ("skipped", "Skipped"),
                            ("failed", "Failed"),
                            ("undone", "Undone"),
                        ],
                        default="pending",
                    ),
                ),
                ("message", models.TextField(default="")),
                ("entry", models.TextField(db_index=True, default="")),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="items", to="repairs.batch"
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="findings.finding",
                    ),
                ),
            ],
        ),
    ]
