from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("findings", "0002_tally_first_changed"),
    ]

    operations = [
        migrations.AddField(
            model_name="finding",
            name="content_stamp",
            field=models.TextField(default=""),
        ),
    ]
