from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.utils import timezone


def fill(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The earliest change in a tally's block will do: a time that is too early costs speed, and no count."""
    in_block = apps.get_model("findings", "Finding").objects.filter(block=models.OuterRef("block"))
    apps.get_model("findings", "Tally").objects.update(first_changed=in_block.order_by("changed").values("changed")[:1])


class Migration(migrations.Migration):
    dependencies = [("findings", "0001_initial")]

    operations = [
        migrations.AddField(
            "tally", "first_changed", models.DateTimeField(default=timezone.now), preserve_default=False
        ),
        migrations.RunPython(fill),
    ]
