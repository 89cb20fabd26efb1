from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("repairs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="batch",
            name="follow_writes",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="content_stamp",
            field=models.TextField(default=""),
        ),
    ]
