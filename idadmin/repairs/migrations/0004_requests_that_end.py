from django.db import migrations, models

ENDS = [("declined", "Declined"), ("withdrawn", "Withdrawn"), ("stale", "Stale")]


class Migration(migrations.Migration):
    dependencies = [("repairs", "0003_items_of_any_action")]

    operations = [
        migrations.AddField("approval", "rate", models.FloatField(null=True)),
        migrations.AddField("approval", "basis", models.JSONField(null=True)),
        migrations.AddField("approval", "ended", models.TextField(choices=ENDS, default="")),
        migrations.AddField("approval", "ended_by", models.TextField(default="")),
        migrations.AddField("approval", "ended_at", models.DateTimeField(null=True)),
        migrations.AddField("approval", "note", models.TextField(default="")),
        migrations.AddField("item", "author", models.TextField(default="")),
        migrations.AddField("item", "written", models.DateTimeField(null=True)),
    ]
