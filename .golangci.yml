version: "2"
run:
  build-tags: [manual]
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, unparam, wastedassign, copyloopvar, intrange, nolintlint]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
