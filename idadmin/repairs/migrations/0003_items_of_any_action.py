from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("repairs", "0002_follow_writes")]

    operations = [
        migrations.AddField("batch", "terms", models.JSONField(null=True)),
        migrations.AddField("item", "action", models.TextField(default="")),
        migrations.AddField("item", "choices", models.JSONField(default=dict)),
        migrations.AddField("item", "fingerprint", models.TextField(default="")),
        migrations.AlterField(
            "item",
            "finding",
            models.ForeignKey("findings.finding", models.PROTECT, null=True, related_name="+", db_index=False),
        ),
        migrations.CreateModel(
            "LeftOut",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("batch", models.ForeignKey("repairs.batch", models.CASCADE, related_name="left_out")),
                ("finding", models.TextField(default="")),
                ("place", models.TextField()),
                ("address", models.TextField()),
                ("why", models.TextField()),
                ("detail", models.TextField(default="")),
            ],
        ),
    ]
