name: upload-artifact
description: Keeps a file for the run.
inputs:
  name: { description: As in the real action }
  path: { description: As in the real action }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        cp "${{ inputs.path }}" "$STAND_IN_ARTIFACTS/${{ inputs.name }}"
