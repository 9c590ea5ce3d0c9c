# A tag such as v0.1.0 makes a draft release with an archive and a wheel for each platform.
name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --locked --workspace
      - run: pipx run maturin build --release --out dist
      - name: Pack the binary, its man page and its completions
        run: |
          cargo build --locked --release
          name="editgate-$GITHUB_REF_NAME-$(rustc --print host-tuple)"
          mkdir "$name"
          cp README.md LICENSE CHANGELOG.md "$name"
          find target/release -maxdepth 1 \( -name editgate -o -name editgate.exe \) -exec cp {} "$name" \;
          "$name/editgate" man > "$name/editgate.1"
          for shell in bash zsh fish powershell; do
            "$name/editgate" completions "$shell" > "$name/editgate.$shell"
          done
          tar -czf "dist/$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: |
          cd dist
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes --repo "$GITHUB_REPOSITORY" ./* ../SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
