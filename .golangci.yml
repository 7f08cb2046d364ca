version: "2"
run:
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    staticcheck:
      # Errors keep stock Spark's wording, capitals and full stops included.
      checks: [all, -ST1005]
  exclusions:
    rules:
      - linters: [revive]
        text: "^error-strings"
      # These names are deprecated for other modules only.
      - linters: [staticcheck]
        text: "^SA1019: .*only for Firesteel's own use"
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
