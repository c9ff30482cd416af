# Builds one abi3 wheel for each platform, and tries each outside the checkout. It publishes nothing.
name: wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { platform: linux-x86_64, runner: ubuntu-24.04, target: x86_64 }
          - { platform: linux-aarch64, runner: ubuntu-24.04-arm, target: aarch64 }
          - { platform: macos-x86_64, runner: macos-15-intel, target: x86_64 }
          - { platform: macos-arm64, runner: macos-15, target: aarch64 }
          - { platform: windows-x64, runner: windows-2025, target: x64 }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out dist
      - name: Install the wheel
        run: python -m pip install "$(ls dist/*.whl)"
      - name: Run the command outside the checkout
        working-directory: ${{ runner.temp }}
        run: scantly --version && scantly demo
      - name: Install what the tests need
        run: python -m pip install "$(ls dist/*.whl)[test]"
      - name: Test files, models and the command line
        # The runner has none of the public data sets, which the tests insist on where CI is set.
        run: env -u CI python -m pytest tests/io tests/modelfile tests/released tests/workflow tests/cli
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.platform }}
          path: dist/*.whl

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
