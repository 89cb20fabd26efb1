from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [migrations.AddField(model_name="job", name="crashes", field=models.IntegerField(db_default=0))]
