"""Owners on Postgres, and keeping them, grants and users' objects through a migration."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Table

from ...common.base import InputError
from ...common.wording import listing
from ..engines import SHARING
from ..schema import VERSION_TABLE
from .belongings import Belonging, added_column, execute, failure_of, restore

# The schema that whichk's tables are in.
_HERE = f"(SELECT relnamespace FROM pg_class WHERE oid = '{VERSION_TABLE}'::regclass)"
_GRANTEE = "CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END"


@contextmanager
def preserving(connection: Connection, rebuilt: Sequence[Table]) -> Iterator[list[str]]:
    """Around a migration. Afterwards the list names what could not be put back."""
    relations = _relations(connection)
    owner, may_act, _ = relations[VERSION_TABLE]
    if not may_act:
        raise InputError(f"only its owner, {owner}, may run `whichk upgrade` on it. {SHARING}")
    if fixed := [title for table in rebuilt for title in _immovable(connection, table)]:
        raise InputError(f"it would lose {listing(fixed)}")
    kinds = _added_columns, _constraints, _indexes_and_triggers, _comments
    belongings = [each for kind in kinds for table in rebuilt for each in kind(connection, table)]
    belongings += _views_set_aside(connection, rebuilt)
    grants = {table.name: _grants(connection, table.name) for table in rebuilt}
    lost: list[str] = []
    yield lost
    lost += restore(connection, belongings)
    for name, (present_owner, _, options) in _relations(connection).items():
        former_owner, _, former_options = relations.get(name, (owner, True, None))
        if present_owner != former_owner:
            execute(connection, f"ALTER TABLE {name} OWNER TO {former_owner}")
        if former_options and not options:  # such as a view's security_barrier
            execute(connection, f"ALTER TABLE {name} SET ({former_options})")
    for name, granted in grants.items():
        if name in _relations(connection):
            _replace_grants(connection, name, granted)


def names_here(connection: Connection) -> set[str]:
    """Our role's own tables and views in the schema that gets new ones."""
    query = """SELECT c.oid::regclass::text
        FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'v') AND nspname = current_schema()
            AND pg_get_userbyid(relowner) = current_user"""
    return {name for (name,) in _rows(connection, query)}


def hand_over(connection: Connection, names: set[str]) -> str | None:
    """Give new tables and views to the owner of their database or schema, and name that role.

    They stay with their maker unless it has that role's rights, as a group's member does.
    """
    # Before Postgres 15, the schema `public` did not follow its database's owner.
    query = """SELECT owner::regrole::text
        FROM (SELECT CASE WHEN nspname = 'public' THEN datdba ELSE nspowner END AS owner
            FROM pg_namespace, pg_database
            WHERE nspname = current_schema() AND datname = current_database()) place
        WHERE pg_get_userbyid(owner) <> current_user AND pg_has_role(owner, 'USAGE')"""
    owner = execute(connection, query).scalar()
    changes = (f"ALTER TABLE {name} OWNER TO {owner}" for name in names)
    return owner if owner and not failure_of(connection, changes) else None


def _rows(connection: Connection, query: str) -> list[Any]:
    return execute(connection, query).all()


def _relations(connection: Connection) -> dict[str, Any]:
    """For each table and view beside ours: its owner, whether we may act as that, its options."""
    query = f"""SELECT oid::regclass::text, relowner::regrole::text, pg_has_role(relowner, 'USAGE'),
            array_to_string(reloptions, ', ')
        FROM pg_class WHERE relkind IN ('r', 'v') AND relnamespace = {_HERE}"""
    return {name: rest for name, *rest in _rows(connection, query)}


def _immovable(connection: Connection, table: Table) -> list[str]:
    """Policies, materialized views and whatever else hangs on the table and is not put back."""
    query = f"""
        SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
        WHERE refobjid = '{table.name}'::regclass AND deptype IN ('a', 'n')
            AND classid::regclass::text
                NOT IN ('pg_class', 'pg_attrdef', 'pg_constraint', 'pg_trigger')
            AND objid NOT IN (SELECT w.oid FROM pg_rewrite w JOIN pg_class v ON v.oid = w.ev_class
                WHERE v.relkind = 'v')
        UNION SELECT 'the row security of ' || relname FROM pg_class
        WHERE oid = '{table.name}'::regclass AND relrowsecurity
        UNION SELECT 'the generated column {table.name}.' || attname FROM pg_attribute
        WHERE attrelid = '{table.name}'::regclass AND (attgenerated <> '' OR attidentity <> '')"""
    return sorted(title for (title,) in _rows(connection, query))


def _added_columns(connection: Connection, table: Table) -> Iterator[Belonging]:
    query = f"""SELECT attnum, attname, quote_ident(attname), attnotnull,
            concat(format_type(atttypid, atttypmod),
                ' COLLATE ' || NULLIF(attcollation, 0)::regcollation,
                ' DEFAULT ' || pg_get_expr(adbin, adrelid))
        FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
        WHERE attrelid = '{table.name}'::regclass AND attnum > 0 AND NOT attisdropped
        ORDER BY attnum"""
    for number, name, in_sql, is_required, definition in _rows(connection, query):
        if name not in table.c:
            column = added_column(connection, table, name, definition, number)
            yield column
            if is_required:
                yield Belonging(column.title, [f"ALTER TABLE {table} ALTER {in_sql} SET NOT NULL"])


def _constraints(connection: Connection, table: Table) -> Iterator[Belonging]:
    """Users' constraints on the table, and their foreign keys to it, which are dropped for now."""
    own = {tuple(each.columns.keys()) for each in table.constraints}  # type: ignore[attr-defined]
    query = f"""SELECT conrelid::regclass::text, quote_ident(conname), contype,
            pg_get_constraintdef(oid),
            ARRAY(SELECT attname::text FROM unnest(conkey) WITH ORDINALITY k (number, place)
                JOIN pg_attribute ON attrelid = conrelid AND attnum = number ORDER BY place)
        FROM pg_constraint WHERE '{table.name}'::regclass IN (conrelid, confrelid)
            AND contype IN ('c', 'f', 'u', 'x') AND conparentid = 0
        ORDER BY contype DESC"""
    for owner, name, kind, definition, columns in _rows(connection, query):
        if owner == table.name:
            is_foreign_key_or_unique = kind in ("f", "u")
            is_ours = is_foreign_key_or_unique and tuple(columns) in own
        else:
            is_ours = owner in table.metadata.tables
        if not is_ours:
            execute(connection, f"ALTER TABLE {owner} DROP CONSTRAINT {name}")
            adding = f"ALTER TABLE {owner} ADD CONSTRAINT {name} {definition}"
            yield Belonging(f"constraint {name} of {owner}", [adding])


def _indexes_and_triggers(connection: Connection, table: Table) -> Iterator[Belonging]:
    own = {f"index {index.name}" for index in table.indexes}
    query = f"""SELECT 'index ' || indexrelid::regclass, ARRAY[pg_get_indexdef(indexrelid)]
        FROM pg_index WHERE indrelid = '{table.name}'::regclass
            AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype <> 'f')
        UNION ALL
        SELECT 'trigger ' || tgname, ARRAY[pg_get_triggerdef(oid), format(
            'ALTER TABLE {table.name} %s TRIGGER %I',
            CASE tgenabled WHEN 'D' THEN 'DISABLE' ELSE 'ENABLE' END, tgname)]
        FROM pg_trigger WHERE tgrelid = '{table.name}'::regclass AND NOT tgisinternal"""
    return (Belonging(title, sql) for title, sql in _rows(connection, query) if title not in own)


def _comments(connection: Connection, table: Table) -> Iterator[Belonging]:
    query = f"""SELECT CASE WHEN objsubid = 0 THEN 'TABLE {table.name}'
            ELSE 'COLUMN {table.name}.' || quote_ident(attname) END, quote_literal(description)
        FROM pg_description LEFT JOIN pg_attribute ON attrelid = objoid AND attnum = objsubid
        WHERE classoid = 'pg_class'::regclass AND objoid = '{table.name}'::regclass"""
    for subject, comment in _rows(connection, query):
        yield Belonging(f"comment on {subject.lower()}", [f"COMMENT ON {subject} IS {comment}"])


def _views_set_aside(connection: Connection, rebuilt: Sequence[Table]) -> Iterator[Belonging]:
    """Users' views of these tables are made empty for now, so that their grants and users stay."""
    names = ",".join(table.name for table in rebuilt)
    query = f"""SELECT v.oid::regclass::text, pg_get_viewdef(v.oid),
            coalesce(' WITH (' || array_to_string(v.reloptions, ', ') || ')', ''),
            (SELECT string_agg(concat('NULL::', format_type(atttypid, atttypmod),
                ' COLLATE ' || NULLIF(attcollation, 0)::regcollation,
                ' AS ', quote_ident(attname)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = v.oid)
        FROM pg_class v WHERE v.oid IN (
            SELECT ev_class FROM pg_rewrite w JOIN pg_depend ON objid = w.oid
            WHERE refobjid = ANY ('{{{names}}}'::regclass[]))"""
    for name, definition, options, blanks in _rows(connection, query):
        if name not in rebuilt[0].metadata.tables:
            replacing = f"CREATE OR REPLACE VIEW {name}{options} AS"
            execute(connection, f"{replacing} SELECT {blanks}")
            yield Belonging(f"view {name}", [f"{replacing} {definition}"])


def _grants(connection: Connection, table: str) -> list[Any]:
    """To roles but the owner: each with the privilege, any column, and the right to pass it on."""
    query = f"""SELECT {_GRANTEE}, a.privilege_type, quote_ident(attname), a.is_grantable
        FROM (SELECT NULL AS attname, relacl AS acl FROM pg_class WHERE oid = '{table}'::regclass
            UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = '{table}'::regclass
        ) lists, aclexplode(acl) a
        WHERE a.grantee <> (SELECT relowner FROM pg_class WHERE oid = '{table}'::regclass)"""
    return _rows(connection, query)


def _replace_grants(connection: Connection, table: str, grants: list[Any]) -> None:
    for role in {role for role, *_ in _grants(connection, table)}:
        execute(connection, f"REVOKE ALL ON {table} FROM {role}")
    query = f"SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = '{table}'::regclass"
    columns = {name for (name,) in _rows(connection, query)}
    for role, privilege, column, is_grantable in grants:
        if column is None or column in columns:
            what = privilege if column is None else f"{privilege} ({column})"
            passing_on = " WITH GRANT OPTION" if is_grantable else ""
            execute(connection, f"GRANT {what} ON {table} TO {role}{passing_on}")
