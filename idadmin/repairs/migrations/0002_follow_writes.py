from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("repairs", "0001_initial")]

    operations = [
        migrations.AddField("batch", "follow_writes", models.BooleanField(default=False)),
        migrations.AddField("item", "content_stamp", models.TextField(default="")),
    ]
