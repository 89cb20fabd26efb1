from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

COLUMNS = "rule, severity, safe, folder, changed, address, canonical, position, authors, first_written, last_written"


def widen_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Cover the filters and orders by author and time. One more index would slow down every audit."""
    if editor.connection.vendor == "sqlite":
        editor.execute("DROP INDEX finding_filters")
        editor.execute(f"CREATE INDEX finding_filters ON findings_finding (scope, status, store, {COLUMNS})")


class Migration(migrations.Migration):
    dependencies = [("findings", "0003_content_stamp_and_indexes")]

    operations = [migrations.RunPython(widen_index)]
