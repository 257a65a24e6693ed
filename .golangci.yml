version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - misspell
    - unconvert
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
