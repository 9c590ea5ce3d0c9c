name: editgate
description: Checks the syntax and schemas of a repository's config and source files, with annotations.
branding:
  icon: check-circle
  color: green

inputs:
  paths:
    description: The files and folders to check, one a line.
    default: "."
  since:
    description: Check only what changed since this ref, and fail only on new errors. The checkout needs its history.
    default: ""
  format:
    description: github, human, json, sarif, gitlab or junit.
    default: github
  output:
    description: Write the report to this file, not to the log.
    default: ""

runs:
  using: composite
  steps:
    - name: Name this build
      id: build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock build.rs src validators -type f | LC_ALL=C sort | xargs cat | git hash-object --stdin)
        echo "key=editgate-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$digest" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/editgate
        key: ${{ steps.build.outputs.key }}
    - name: Build editgate
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/editgate"
    # Saved before the check, so that a run with findings still keeps its build.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/editgate
        key: ${{ steps.build.outputs.key }}
    - name: Check
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        SINCE: ${{ inputs.since }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
      run: |
        args=(check "--format=$FORMAT" ${SINCE:+"--since=$SINCE"} --)
        while IFS= read -r path; do
          if [ -n "$path" ]; then args+=("$path"); fi
        done <<< "$PATHS"
        if [ -n "$OUTPUT" ]; then exec > "$OUTPUT"; fi
        "$RUNNER_TEMP/editgate/bin/editgate" "${args[@]}"
