repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, import layers and mypy
        entry: scripts/lint
        language: script
        pass_filenames: false
        types_or: [python, jupyter, toml]
