name: paseo-compat
description: Prove that old apps and daemons still parse what a pull request sends, and check its COMPAT tags.

inputs:
  against:
    description: The base of the change.
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  working-directory:
    description: The folder with the settings.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install paseo-compat
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/paseo-compat"
        "$RUNNER_TEMP/paseo-compat/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        AGAINST: ${{ inputs.against }}
      run: |
        "$RUNNER_TEMP/paseo-compat/bin/paseo-compat" check --against="$AGAINST" --format github --summary "$GITHUB_STEP_SUMMARY"
