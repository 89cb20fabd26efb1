import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.TextField()),
                ("store", models.TextField()),
                ("subject", models.TextField(default="")),
                ("params", models.JSONField(default=dict)),
                ("result", models.JSONField(default=dict)),
                ("resumable", models.BooleanField(default=False)),
                ("by", models.TextField()),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("stopped", "Stopped"),
                            ("failed", "Failed"),
                            ("interrupted", "Interrupted"),
                        ],
                        db_index=True,
                        default="queued",
                    ),
                ),
                ("stop_requested", models.BooleanField(default=False)),
                ("progress", models.FloatField(default=0)),
                ("note", models.TextField(default="")),
                ("holder", models.TextField(default="")),
                ("host", models.TextField(default="")),
                ("pid", models.IntegerField(default=0)),
                ("heartbeat", models.DateTimeField(default=django.utils.timezone.now)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["kind", "store", "subject", "-id"], name="latest_job")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status__in", ["queued", "running"])),
                        fields=("kind", "store", "subject"),
                        name="jobs_never_overlap",
                    )
                ],
            },
        ),
    ]
