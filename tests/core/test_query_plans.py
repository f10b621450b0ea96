"""The work for one new message must not read all that its user has stored."""

import re
import sqlite3
from contextlib import closing

from sqlalchemy import Engine, event

from triaxis.ledger.database import FILE_NAME

WHOLE_OWNER = re.compile(r"^SCAN (\w+)|^SEARCH (\w+) .*\(owner=\?\)")
# Each of these is capped, or holds a few rows for each user. The exception, `usage`, grows with what was served.
SMALL = {
    *("owners", "holdups", "domains", "routing_rules", "promoted", "recalls", "usage"),
    *("episodes", "prediction_servings"),
}


def chat(memory, text):
    memory.recall(text, user_id="ana", session_id="chat")
    memory.add(text, user_id="ana", session_id="chat")
    return memory.consolidate()


def test_a_turn_reads_no_large_table_whole(memory, folder):
    memory.add([f"Note {n} is about parcel {n % 7}." for n in range(200)], user_id="ana")
    chat(memory, "I live in Leeds.")
    statements = {}

    def record(connection, cursor, statement, values, context, many):
        if statement.startswith(("SELECT", "UPDATE", "DELETE")):
            statements[statement] = values[0] if many else values

    event.listen(Engine, "before_cursor_execute", record)
    try:
        texts = ["I moved to Porto.", "When I'm stressed I go running.", "Yesterday I met my sister Mel."]
        reports = [chat(memory, text) for text in texts]
    finally:
        event.remove(Engine, "before_cursor_execute", record)

    ran = {step.name for report in reports for step in report.steps if step.processed}
    assert ran >= {"extract_facts", "appraise", "generalise", "summarise_profile", "perceive", "cluster", "predict"}
    with closing(sqlite3.connect(folder / FILE_NAME)) as ledger:
        scans = {
            (found[1] or found[2], statement)
            for statement, values in statements.items()
            for *_, detail in ledger.execute(f"EXPLAIN QUERY PLAN {statement}", values)
            if (found := WHOLE_OWNER.match(detail))
        }
    assert scans
    assert {(table, statement) for table, statement in scans if table not in SMALL} == set()
