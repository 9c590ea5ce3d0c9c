# `python` builds the binary with maturin, which keeps to Cargo.lock; `rust` would not.
# editgate picks its own files and threads, so it gets every name in one call.
- id: editgate
  name: editgate
  description: Checks the syntax of JSON, YAML, TOML, XML, HTML, SQL, JavaScript, TypeScript, Python and Rust.
  entry: editgate check
  args: [--]
  language: python
  require_serial: true

- id: editgate-fix
  name: editgate --fix
  description: Checks as editgate does, and makes the repairs that change no data.
  entry: editgate check --fix
  args: [--]
  language: python
  require_serial: true
