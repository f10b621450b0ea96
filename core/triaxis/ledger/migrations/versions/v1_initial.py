"""Format 1: create the ledger."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "action", "number", name=op.f("audit_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "changes",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sequence", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "sequence", name=op.f("changes_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "checkpoint_blobs",
        sa.Column("thread", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=True),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("thread", "digest", name=op.f("checkpoint_blobs_pk")),
    )
    op.create_table(
        "checkpoint_threads",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("stamp", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("checkpoint_threads_pk")),
        sa.UniqueConstraint("name", name=op.f("checkpoint_threads_unique_name")),
    )
    op.create_table(
        "checkpoint_transcripts",
        sa.Column("thread", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("fork_id", sa.Text(), nullable=True),
        sa.Column("fork_head", sa.Integer(), nullable=True),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("thread", "namespace", "id", name=op.f("checkpoint_transcripts_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "checkpoint_writes",
        sa.Column("thread", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("checkpoint", sa.Text(), nullable=False),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint(
            "thread", "namespace", "checkpoint", "task", "position", name=op.f("checkpoint_writes_pk")
        ),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "checkpoints",
        sa.Column("thread", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("namespace", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("parent", sa.Text(), nullable=True),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("user_id", sa.Text(), nullable=True),
        sa.Column("deleted", sa.Boolean(), nullable=False),
        sa.Column("channels", sa.LargeBinary(), nullable=False),
        sa.Column("metadata", sa.LargeBinary(), nullable=False),
        sa.Column("body", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("thread", "namespace", "id", name=op.f("checkpoints_pk")),
    )
    op.create_index(
        op.f("checkpoints_by_run_id"),
        "checkpoints",
        ["run_id"],
        unique=False,
        sqlite_where=sa.text("run_id IS NOT NULL"),
        postgresql_where=sa.text("run_id IS NOT NULL"),
    )
    op.create_index(
        op.f("checkpoints_by_user_id"),
        "checkpoints",
        ["user_id"],
        unique=False,
        sqlite_where=sa.text("user_id IS NOT NULL"),
        postgresql_where=sa.text("user_id IS NOT NULL"),
    )
    op.create_table(
        "cursors",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "step", name=op.f("cursors_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "domain_reviews",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("generation", sa.Text(), nullable=False),
        sa.Column("floor", sa.Double(), nullable=False),
        sa.Column("reviewed", sa.Integer(), nullable=False),
        sa.Column("since", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("owner", name=op.f("domain_reviews_pk")),
    )
    op.create_table(
        "domains",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("centroid", sa.LargeBinary(), nullable=False),
        sa.Column("dormant", sa.Boolean(), nullable=False),
        sa.Column("used_at", sa.BigInteger(), nullable=False),
        sa.Column("stirs", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("domains_pk")),
    )
    op.create_table(
        "entity_vectors",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("entity", sa.Text(), nullable=False),
        sa.Column("generation", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "entity", name=op.f("entity_vectors_pk")),
    )
    op.create_table(
        "episodes",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("habit", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("start", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("response", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("cue", sa.BigInteger(), nullable=False),
        sa.Column("cue_start", sa.Integer(), nullable=False),
        sa.Column("cue_stop", sa.Integer(), nullable=False),
        sa.Column("generation", sa.Text(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("owner", "habit", "number", "start", name=op.f("episodes_pk")),
    )
    op.create_table(
        "fact_claims",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("passage", sa.BigInteger(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("slot", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("negated", sa.Boolean(), nullable=False),
        sa.Column("past", sa.Boolean(), nullable=False),
        sa.Column("change", sa.Boolean(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("replaces", sa.Text(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("identity", sa.BigInteger(), nullable=False),
        sa.Column("overrules", sa.BigInteger(), nullable=True),
        sa.Column("withdrawn_at", sa.BigInteger(), nullable=True),
        sa.Column("dismissed", sa.Boolean(), nullable=False),
        sa.Column("fact", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.Column("ended_by", sa.BigInteger(), nullable=True),
        sa.Column("ended_until", sa.BigInteger(), nullable=False),
        sa.Column("closed_at", sa.BigInteger(), nullable=False),
        sa.Column("closed_by", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("fact_claims_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("fact_claims_by_owner_fact"), "fact_claims", ["owner", "fact"], unique=False)
    op.create_index(op.f("fact_claims_by_owner_passage"), "fact_claims", ["owner", "passage"], unique=False)
    op.create_table(
        "fact_keys",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("owner", "key", "number", name=op.f("fact_keys_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "graph_claims",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("predicate", sa.Text(), nullable=False),
        sa.Column("object", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", "subject", "predicate", "object", name=op.f("graph_claims_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(
        op.f("graph_claims_by_owner_object_predicate"), "graph_claims", ["owner", "object", "predicate"], unique=False
    )
    op.create_index(
        op.f("graph_claims_by_owner_subject_predicate"), "graph_claims", ["owner", "subject", "predicate"], unique=False
    )
    op.create_table(
        "graph_copies",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("stamp", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("owner", name=op.f("graph_copies_pk")),
    )
    op.create_index(op.f("graph_copies_by_stamp"), "graph_copies", ["stamp"], unique=False)
    op.create_table(
        "graph_links",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("earlier", sa.BigInteger(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", "kind", name=op.f("graph_links_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("graph_links_by_owner_earlier"), "graph_links", ["owner", "earlier"], unique=False)
    op.create_table(
        "graph_mentions",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("entity", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", "entity", name=op.f("graph_mentions_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(
        op.f("graph_mentions_by_owner_entity_number"), "graph_mentions", ["owner", "entity", "number"], unique=False
    )
    op.create_table(
        "graph_perceptions",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("intent", sa.Text(), nullable=False),
        sa.Column("sentiment", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("graph_perceptions_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "holdups",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("retry_at", sa.BigInteger(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("faults", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("owner", "step", "sequence", name=op.f("holdups_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(
        op.f("holdups_by_sequence_step_retry_at"), "holdups", ["sequence", "step", "retry_at"], unique=False
    )
    op.create_table(
        "item_namespaces",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("path", sa.LargeBinary(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("item_namespaces_pk")),
        sa.UniqueConstraint("path", name=op.f("item_namespaces_unique_path")),
    )
    op.create_table(
        "items",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("namespace", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("user_id", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("ttl", sa.BigInteger(), nullable=True),
        sa.Column("expires", sa.BigInteger(), nullable=True),
        sa.Column("generation", sa.Text(), nullable=True),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=True),
        sa.Column("passages", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("items_pk")),
        sa.UniqueConstraint("namespace", "key", name=op.f("items_unique_namespace_key")),
    )
    op.create_index(
        op.f("items_by_expires"),
        "items",
        ["expires"],
        unique=False,
        sqlite_where=sa.text("expires IS NOT NULL"),
        postgresql_where=sa.text("expires IS NOT NULL"),
    )
    op.create_index(op.f("items_by_generation"), "items", ["generation"], unique=False)
    op.create_index(op.f("items_by_namespace_id"), "items", ["namespace", "id"], unique=False)
    op.create_index(op.f("items_by_namespace_version"), "items", ["namespace", "version"], unique=False)
    op.create_index(
        op.f("items_by_user_id"),
        "items",
        ["user_id"],
        unique=False,
        sqlite_where=sa.text("user_id IS NOT NULL"),
        postgresql_where=sa.text("user_id IS NOT NULL"),
    )
    op.create_table(
        "jobs",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=True),
        sa.Column("requests", sa.BigInteger(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=True),
        sa.Column("held_until", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("owner", name=op.f("jobs_pk")),
    )
    op.create_index(op.f("jobs_by_due_at"), "jobs", ["due_at"], unique=False)
    op.create_table(
        "lineage",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("child", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.Column("parent", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("owner", "child", "relation", "parent", name=op.f("lineage_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("lineage_by_owner_parent"), "lineage", ["owner", "parent"], unique=False)
    op.create_table(
        "memories",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("layer", sa.Text(), nullable=False),
        sa.Column("tense", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=True),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("position", sa.Integer(), nullable=True),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("utc_offset", sa.Integer(), nullable=False),
        sa.Column("valid_to", sa.BigInteger(), nullable=True),
        sa.Column("recorded_at", sa.BigInteger(), nullable=False),
        sa.Column("event_start", sa.BigInteger(), nullable=True),
        sa.Column("event_end", sa.BigInteger(), nullable=True),
        sa.Column("expires", sa.BigInteger(), nullable=True),
        sa.Column("traits", sa.Integer(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("importance", sa.Double(), nullable=False),
        sa.Column("surprise", sa.Double(), nullable=False),
        sa.Column("intensity", sa.Double(), nullable=False),
        sa.Column("valence", sa.Double(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("details", sa.Text(), nullable=True),
        sa.Column("metadata", sa.Text(), nullable=True),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("memories_pk")),
    )
    op.create_index(op.f("memories_by_owner_id"), "memories", ["owner", "id"], unique=True)
    op.create_index(op.f("memories_by_owner_kind_number"), "memories", ["owner", "kind", "number"], unique=False)
    op.create_index(
        op.f("memories_by_owner_session_position"), "memories", ["owner", "session", "position"], unique=False
    )
    op.create_table(
        "messages",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=True),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("from_history", sa.Boolean(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("utc_offset", sa.Integer(), nullable=False),
        sa.Column("recorded_at", sa.BigInteger(), nullable=False),
        sa.Column("expires", sa.BigInteger(), nullable=True),
        sa.Column("metadata", sa.Text(), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("messages_pk")),
    )
    op.create_index(op.f("messages_by_id_owner"), "messages", ["id", "owner"], unique=False)
    op.create_index(op.f("messages_by_owner_session_number"), "messages", ["owner", "session", "number"], unique=False)
    op.create_index(op.f("messages_by_session_digest"), "messages", ["session", "digest"], unique=False)
    op.create_table(
        "owners",
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("owners_pk")),
        sa.UniqueConstraint("kind", "name", name=op.f("owners_unique_kind_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "placements",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("main", sa.BigInteger(), nullable=False),
        sa.Column("second", sa.BigInteger(), nullable=False),
        sa.Column("third", sa.BigInteger(), nullable=False),
        sa.Column("main_affinity", sa.Double(), nullable=False),
        sa.Column("second_affinity", sa.Double(), nullable=False),
        sa.Column("third_affinity", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("placements_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "postings",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "term", "number", name=op.f("postings_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "prediction_checks",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("sequence", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("habit", sa.BigInteger(), nullable=False),
        sa.Column("response", sa.BigInteger(), nullable=False),
        sa.Column("prediction", sa.Text(), nullable=False),
        sa.Column("source", sa.BigInteger(), nullable=True),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("confidence", sa.Double(), nullable=False),
        sa.Column("happened", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "sequence", name=op.f("prediction_checks_pk")),
    )
    op.create_index(op.f("prediction_checks_by_owner_habit"), "prediction_checks", ["owner", "habit"], unique=False)
    op.create_table(
        "prediction_servings",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("prediction_servings_pk")),
    )
    op.create_table(
        "promoted",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("promoted_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "recalls",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("sequence", sa.BigInteger(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("query", sa.Text(), nullable=True),
        sa.Column("query_mark", sa.Integer(), nullable=False),
        sa.Column("hits", sa.Text(), nullable=False),
        sa.Column("verdicts", sa.Text(), nullable=False),
        sa.Column("answered", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "id", name=op.f("recalls_pk")),
    )
    op.create_index(
        op.f("recalls_by_at"),
        "recalls",
        ["at"],
        unique=False,
        sqlite_where=sa.text("query IS NOT NULL"),
        postgresql_where=sa.text("query IS NOT NULL"),
    )
    op.create_table(
        "routing_rules",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("term", sa.Text(), nullable=False),
        sa.Column("domain", sa.BigInteger(), nullable=False),
        sa.Column("strength", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "term", name=op.f("routing_rules_pk")),
    )
    op.create_table(
        "store_info",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("store_info_pk")),
    )
    op.create_table(
        "tombstones",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("session", sa.LargeBinary(), nullable=False),
        sa.Column("id", sa.LargeBinary(), nullable=False),
        sa.Column("mark", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("tombstones_pk")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("tombstones_by_owner_id"), "tombstones", ["owner", "id"], unique=False)
    op.create_index(op.f("tombstones_by_owner_session"), "tombstones", ["owner", "session"], unique=False)
    op.create_table(
        "usage",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("served", sa.Integer(), nullable=False),
        sa.Column("uses", sa.Integer(), nullable=False),
        sa.Column("last_used", sa.BigInteger(), nullable=False),
        sa.Column("helpful", sa.Integer(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("usage_pk")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "vectors",
        sa.Column("owner", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "number", name=op.f("vectors_pk")),
    )
