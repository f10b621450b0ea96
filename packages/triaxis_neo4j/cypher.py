"""Every statement that is sent. Labels and types are fixed, and all values are parameters.

`scope` names one owner in one store, and leads every key.
"""

SCHEMA = (
    "CREATE CONSTRAINT triaxis_copy IF NOT EXISTS FOR (c:TriaxisCopy) REQUIRE c.scope IS UNIQUE",
    "CREATE CONSTRAINT triaxis_memory IF NOT EXISTS FOR (m:Memory) REQUIRE (m.scope, m.number) IS UNIQUE",
    "CREATE CONSTRAINT triaxis_entity IF NOT EXISTS FOR (e:Entity) REQUIRE (e.scope, e.key) IS UNIQUE",
    "CREATE INDEX triaxis_memory_by_user IF NOT EXISTS FOR (m:Memory) ON (m.user)",
    "CREATE INDEX triaxis_entity_by_user IF NOT EXISTS FOR (e:Entity) ON (e.user)",
)

STAMP = "MATCH (c:TriaxisCopy {scope: $scope}) RETURN c.stamp"
SET_STAMP = "MERGE (c:TriaxisCopy {scope: $scope}) SET c.stamp = $stamp"
# Setting a property takes the node's lock, so the stamp cannot change between the look and the write.
ADVANCE_STAMP = """
MATCH (c:TriaxisCopy {scope: $scope}) SET c.touched = datetime()
WITH c WHERE c.stamp IN [$expected, $stamp] SET c.stamp = $stamp RETURN c.stamp
"""

DELETE_SOME = (
    """MATCH (n:Memory {scope: $scope}) WHERE n.number IS NOT NULL
    WITH n LIMIT 2000 DETACH DELETE n RETURN count(*)""",
    """MATCH (n:Entity {scope: $scope}) WHERE n.key IS NOT NULL
    WITH n LIMIT 2000 DETACH DELETE n RETURN count(*)""",
)

WRITE = {
    "memories": """
        UNWIND $rows AS row
        MERGE (m:Memory {scope: $scope, number: row.number})
        SET m.user = $user, m.id = row.id, m.at = datetime({epochMillis: row.at / 1000}),
            m.intent = row.intent, m.sentiment = row.sentiment
    """,
    "mentions": """
        UNWIND $rows AS row
        MATCH (m:Memory {scope: $scope, number: row.number})
        MERGE (e:Entity {scope: $scope, key: row.entity})
        MERGE (m)-[r:MENTIONS]->(e)
        SET r.name = row.name, r.type = row.type, r.confidence = row.confidence
        WITH e, row WHERE row.confidence > coalesce(e.confidence, 0)
        SET e.user = $user, e.name = row.name, e.type = row.type, e.confidence = row.confidence
    """,
    "claims": """
        UNWIND $rows AS row
        MATCH (m:Memory {scope: $scope, number: row.number})
        MATCH (s:Entity {scope: $scope, key: row.subject})
        MATCH (o:Entity {scope: $scope, key: row.object})
        MERGE (s)-[r:RELATES {number: row.number, predicate: row.predicate}]->(o)
        SET r.confidence = row.confidence, r.memory = m.id, r.at = m.at
    """,
    "links": """
        UNWIND $rows AS row
        MATCH (m:Memory {scope: $scope, number: row.number})
        MERGE (earlier:Memory {scope: $scope, number: row.earlier})
        MERGE (m)-[r:FOLLOWS {kind: row.kind}]->(earlier)
        SET r.confidence = row.confidence
    """,
}

MENTIONS_IN = """
UNWIND $numbers AS number
MATCH (:Memory {scope: $scope, number: number})-[r:MENTIONS]->(e:Entity)
RETURN DISTINCT number, e.key, r.name, r.type, r.confidence
"""
MENTIONS_OF = """
UNWIND $entities AS key
MATCH (e:Entity {scope: $scope, key: key})
CALL (e) { MATCH (m:Memory)-[r:MENTIONS]->(e) RETURN m, r ORDER BY m.number DESC LIMIT $limit }
RETURN DISTINCT m.number, key, r.name, r.type, r.confidence
"""
CLAIMS = """
UNWIND $entities AS key
MATCH (:Entity {scope: $scope, key: key})-[r:RELATES]-() WHERE r.predicate IN $predicates
RETURN DISTINCT r.number AS number, startNode(r).key AS subject, r.predicate AS predicate,
    endNode(r).key AS object, r.confidence
ORDER BY number DESC, subject DESC, predicate DESC, object DESC LIMIT $limit
"""
LINKS = """
UNWIND $numbers AS number
MATCH (:Memory {scope: $scope, number: number})-[r:FOLLOWS]-()
RETURN DISTINCT startNode(r).number, r.kind, endNode(r).number, r.confidence
"""
