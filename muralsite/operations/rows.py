"""A whole database as lines of JSON, in a form that both SQLite and PostgreSQL take back.

The tables are those of the migrations that the database has had, not of today's models. So no model is ever listed
here, and a backup made before an upgrade is restored as it was and then migrated.
"""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from muralsite.errors import Refusal

# An app's label and a migration's name.
Migration = tuple[str, str]
BATCH = 500


@contextmanager
def snapshot() -> Iterator[None]:
    """Queries inside this see one moment. Unlike `atomic` on SQLite, it holds up no writer."""
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            # The moment is that of the first read.
            connection.introspection.table_names(cursor)
            yield
        finally:
            cursor.execute("ROLLBACK")


def applied_migrations() -> list[Migration]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def is_current() -> bool:
    return set(applied_migrations()) == set(MigrationLoader(None).graph.nodes)


def holds_rows() -> bool:
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names(cursor)) - {"django_migrations"}:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def tables(migrations: Sequence[Migration]) -> dict[str, Any]:
    """A model for each table that those migrations make."""
    loader = MigrationLoader(None)
    if unknown := set(migrations) - set(loader.graph.nodes):
        raise Refusal(f"This data is from a newer Muralsite, which has the migration {'.'.join(min(unknown))}.")
    found = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def dump(migrations: Sequence[Migration], file: IO[str]) -> int:
    """Each table is a line that names it and its columns, then a line for each row. Returns how many rows."""
    count = 0
    for table, model in tables(migrations).items():
        columns = [field.attname for field in model._meta.local_concrete_fields if not field.generated]
        print(json.dumps({"table": table, "columns": columns}), file=file)
        for row in model._base_manager.order_by().values_list(*columns).iterator(BATCH):
            print(json.dumps(row, default=_text), file=file)
            count += 1
    return count


def _text(value: Any) -> str:
    # Django's own encoder would drop microseconds, by which rows are ordered.
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def make_tables(migrations: Sequence[Migration]) -> None:
    if set(applied_migrations()) - set(migrations):
        raise Refusal("The database’s tables are newer than the backup. Restore into a new, empty database.")
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    # Only the last of each app: an earlier one that is already applied would be read as an order to go back.
    last = [
        key
        for key in migrations
        if not any(child.key[0] == key[0] and child.key in migrations for child in graph.node_map[key].children)
    ]
    executor.migrate(last)


@transaction.atomic
def load(migrations: Sequence[Migration], lines: Iterable[str]) -> None:
    """All or nothing. Foreign keys are checked at the end, so the tables may come in any order."""
    known = tables(migrations)
    with connection.cursor() as cursor:
        for table, columns, rows in _batches(lines):
            fields = [known[table]._meta.get_field(column) for column in columns]
            quote = connection.ops.quote_name
            names, places = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
            values = [[_stored(field, value) for field, value in zip(fields, row, strict=True)] for row in rows]
            try:
                cursor.executemany(f"INSERT INTO {quote(table)} ({names}) VALUES ({places})", values)
            except (DataError, IntegrityError) as error:
                raise Refusal(f"{connection.display_name} refuses a row of {table}: {error}") from error
        for statement in connection.ops.sequence_reset_sql(no_style(), list(known.values())):
            cursor.execute(statement)


def _batches(lines: Iterable[str]) -> Iterator[tuple[str, list[str], list[Any]]]:
    heading: dict[str, Any] = {}
    rows: list[Any] = []
    for line in map(json.loads, lines):
        if rows and (isinstance(line, dict) or len(rows) == BATCH):
            yield heading["table"], heading["columns"], rows
            rows = []
        if isinstance(line, dict):
            heading = line
        else:
            rows.append(line)
    if rows:
        yield heading["table"], heading["columns"], rows


def _stored(field: models.Field, value: Any) -> Any:
    if value is None and field.null:
        return None
    return field.get_db_prep_value(field.to_python(value), connection)
