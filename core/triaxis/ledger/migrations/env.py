"""Alembic's entry point. It runs on the connection that `upgrade` was given."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="format_version")
context.run_migrations()
