name: wheels

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Build the wheel
        run: make wheel
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.runner }}
          path: build/*.whl
          if-no-files-found: error
      - name: Install it, and remove what it was built from
        run: |
          python -m pip install build/*.whl pytest numpy --constraint tests/requirements/onnx.txt onnx
          rm -rf build .deps
      - name: Install coremltools
        if: runner.os == 'macOS'
        run: python -m pip install --requirement tests/requirements/coreml.txt
      - name: Test it
        env:
          # The one slow test predicts with Core ML.
          SELECTION: ${{ runner.os != 'macOS' && 'not slow' || '' }}
        run: |
          infermeter doctor
          INFERMETER="$(command -v infermeter)" \
            python -m pytest -m "$SELECTION" tests/project/test_anywhere.py
