from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

COVERING = {
    "finding_folders": "folder",
    "finding_writers": "rule, severity, safe, authors, first_written, last_written",
    "finding_filters": "rule, severity, safe, folder, changed, address, canonical, position",
}


def add_indexes(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Cover the queries of `inbox.py`. PostgreSQL is left to scan, because it cannot index a long address."""
    for name, columns in COVERING.items() if editor.connection.vendor == "sqlite" else ():
        editor.execute(f"CREATE INDEX {name} ON findings_finding (scope, status, store, {columns})")


class Migration(migrations.Migration):
    dependencies = [("findings", "0002_tally_first_changed")]

    operations = [
        migrations.AddField("finding", "content_stamp", models.TextField(default="")),
        migrations.DeleteModel("Tally"),
        migrations.RemoveField("finding", "block"),
        migrations.RunPython(add_indexes),
    ]
