# Triaxis on PostgreSQL, Chroma and Neo4j. This file is untested: see docs/deployment.md.
name: triaxis

x-triaxis: &triaxis
  build:
    context: .
    dockerfile_inline: |
      FROM python:3.12-slim
      COPY pyproject.toml constraints.txt README.md /source/
      COPY core /source/core
      COPY adapters /source/adapters
      COPY packages /source/packages
      RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,server]"
      RUN useradd --create-home triaxis
      USER triaxis
      RUN python -c "import triaxis; triaxis.OnnxEmbedder().load()"
  init: true
  restart: unless-stopped
  environment:
    TRIAXIS_STORE: postgresql://triaxis@postgres/triaxis
    PGPASSWORD: ${POSTGRES_PASSWORD:?Choose a password for PostgreSQL}
    TRIAXIS_CHROMA_URL: http://chroma:8000
    TRIAXIS_NEO4J_URL: bolt://neo4j:7687
    TRIAXIS_NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Choose a password of at least 8 characters for Neo4j}
    TRIAXIS_TOKEN: ${TRIAXIS_TOKEN:?Choose a long random token for the HTTP API}
  depends_on:
    create: { condition: service_completed_successfully }
    chroma: { condition: service_started }
    neo4j: { condition: service_started }

services:
  # Commands refuse a store that does not exist, so that a mistyped place is noticed.
  create:
    <<: *triaxis
    restart: "no"
    command: [python, -c, "import os, triaxis; triaxis.Memory(os.environ['TRIAXIS_STORE']).close()"]
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *triaxis
    command: [triaxis, ui, --host, 0.0.0.0, --port, "8080", --no-browser]
    ports: ["127.0.0.1:8080:8080"]

  worker:
    <<: *triaxis
    command: [triaxis, worker]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: triaxis
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, triaxis]
      interval: 2s
      retries: 30

  chroma:
    image: chromadb/chroma:1.5.9
    restart: unless-stopped
    volumes: ["chroma:/data"]

  neo4j:
    image: neo4j:5.26
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD}
      NEO4J_dbms_usage__report_enabled: "false"
    volumes: ["neo4j:/data"]

volumes:
  postgres:
  chroma:
  neo4j:
