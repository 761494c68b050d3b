name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
          cache: npm
      - name: Let the sandbox start
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap socat postgresql
          echo 'abi <abi/4.0>, profile crewboard-bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo apparmor_parser --replace
      - run: rustup component add rust-analyzer
        if: runner.os != 'Windows'
      - name: Install micromamba, which brings code-server
        if: runner.os != 'Windows'
        uses: mamba-org/setup-micromamba@v2
      - run: npm test

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "20"
          cache: npm
      - run: npm run package -- --target all --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            crewboard-*.vsix
            crewboard-*.tgz
          if-no-files-found: error
