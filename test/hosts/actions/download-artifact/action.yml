name: download-artifact
description: Brings that file back.
inputs:
  name: { description: As in the real action }
  path: { description: As in the real action }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        cp "$STAND_IN_ARTIFACTS/${{ inputs.name }}" "${{ inputs.path }}"
