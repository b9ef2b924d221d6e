# Builds, tests and publishes a release when a tag such as v1.2.3 is pushed.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    # Whoever has the same tools can build the same bytes. The tests mount file systems.
    container:
      image: rust:1.95.0-bookworm
      options: --privileged
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version, and take its notes from the changelog
        shell: bash
        run: |
          git config --global --add safe.directory "$PWD"
          version=${GITHUB_REF_NAME#v}
          grep -qxF "version = \"$version\"" Cargo.toml
          awk -v version="$version" '/^## / { inside = $2 == version; next } inside' CHANGELOG.md > notes.md
          test -s notes.md
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: tests/install-packages jq rpm
      - run: packaging/release dist
      - run: tests/packages dist
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: |
            dist/
            notes.md
          if-no-files-found: error

  # Only this job can write, and it runs none of the code that was built.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: release
      - uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: dist/SHA256SUMS
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --title "powm ${GITHUB_REF_NAME#v}" --notes-file notes.md dist/*
