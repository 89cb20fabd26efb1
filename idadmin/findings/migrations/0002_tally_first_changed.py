from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.utils import timezone


def fill(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The earliest change in a tally's block will do: a time that is too early costs speed, and no count."""
    findings, tallies = (apps.get_model("findings", name).objects for name in ("Finding", "Tally"))
    for block, first in list(findings.values_list("block").annotate(models.Min("changed"))):
        tallies.filter(block=block).update(first_changed=first)


class Migration(migrations.Migration):
    dependencies = [("findings", "0001_initial")]

    operations = [
        migrations.AddField(
            "tally", "first_changed", models.DateTimeField(default=timezone.now), preserve_default=False
        ),
        migrations.RunPython(fill),
    ]
