site_name: Triaxis
site_description: Long-term memory for LLM agents
use_directory_urls: false # the built pages also open straight from disk
exclude_docs: |
  *.py
  __pycache__/

theme:
  name: material
  font: false # no web fonts
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core, adapters, packages]
          options:
            filters: ["!^_", "!^model_config$"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
            line_length: 100

nav:
  - Start: index.md
  - Memory:
      - The core calls: calls.md
      - The three axes: axes.md
      - Facts and the profile: facts.md
      - Domains: domains.md
      - Predictions: predictions.md
      - The graph: graph.md
      - Strength: strength.md
      - Ranking: ranking.md
      - Using an LLM: llm.md
      - Privacy: privacy.md
  - Frameworks:
      - LangGraph: langgraph.md
      - The LangGraph store: store.md
      - LangChain: langchain.md
      - LlamaIndex: llamaindex.md
  - Moving and running:
      - Import and export: import.md
      - Coming from mem0: mem0.md
      - Inspector, HTTP API and MCP: inspector.md
      - Deployment: deployment.md
      - Operations: operations.md
  - Reference:
      - Python API: reference/api.md
      - Adapters and plugins: reference/adapters.md
      - Settings: reference/settings.md
      - Command line: reference/cli.md
      - Figures: figures.md
  - Developing:
      - Extending: extending.md
      - Architecture: architecture.md
