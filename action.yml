name: infermeter
description: Fail a pull request that makes a model slower than it is on the base branch

inputs:
  model:
    description: The model's path in the workspace, after your checkout.
    required: true
  baseline:
    description: What to compare it with. By default, the same path at the pull request's base.
    default: ""
  fail-if-slower:
    description: The slowdown that fails the job.
    default: 5%
  time:
    description: The most time to spend on a close call.
    default: 2min
  arguments:
    description: More flags, split at white space.
    default: ""
  package:
    description: A wheel for pip to install. By default one is built from the action, and cached.
    default: ""

outputs:
  reports:
    description: The folder that holds speed.json, speed.html and speed.md.
    value: ${{ runner.temp }}/infermeter/reports

# Inputs reach the scripts as variables, so that none is read as code.
runs:
  using: composite
  steps:
    - id: source
      if: inputs.package == ''
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -type f -not -path './.git/*' -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"

    - if: inputs.package == ''
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/infermeter/wheel
        key: infermeter-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - id: install
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: |
        home=$RUNNER_TEMP/infermeter
        python3 -m venv "$home/venv"
        if [ -z "$PACKAGE" ]; then
          compgen -G "$home/wheel/*.whl" >/dev/null ||
            "$home/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$home/wheel" "$GITHUB_ACTION_PATH"
          PACKAGE=$(compgen -G "$home/wheel/*.whl")
        fi
        "$home/venv/bin/pip" install --quiet --no-deps -- "$PACKAGE"
        # Later steps get the program, and keep their own Python.
        mkdir -p "$home/bin"
        ln -sf "$home/venv/bin/infermeter" "$home/bin/infermeter"
        echo "$home/bin" >>"$GITHUB_PATH"

    # Without a base, this fetches nothing and the gate says what is missing.
    - if: inputs.baseline == '' && github.event.pull_request.base.sha
      uses: actions/checkout@v6
      with:
        ref: ${{ github.event.pull_request.base.sha }}
        path: .infermeter-base
        lfs: true
        persist-credentials: false

    - id: gate
      shell: bash
      env:
        MODEL: ${{ inputs.model }}
        BASELINE: ${{ inputs.baseline }}
        SLOWER: ${{ inputs.fail-if-slower }}
        TIME: ${{ inputs.time }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        if [ -z "$BASELINE" ] && [ ! -e ".infermeter-base/$MODEL" ]; then
          echo "::error::The model is not on a pull request's base branch; give the input baseline"
          exit 2
        fi
        reports=$RUNNER_TEMP/infermeter/reports
        rm -rf "$reports" && mkdir -p "$reports"
        read -r -d '' -a more <<<"$ARGUMENTS" || true
        status=0
        infermeter run --name=base --name=change --fail-if-slower="$SLOWER" --time="$TIME" \
          --python="$(command -v python3)" --export-markdown="$reports/speed.md" \
          --export-html="$reports/speed.html" --export-json="$reports/speed.json" \
          ${more[@]+"${more[@]}"} -- "${BASELINE:-.infermeter-base/$MODEL}" "$MODEL" || status=$?
        [ ! -f "$reports/speed.md" ] || cat "$reports/speed.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
