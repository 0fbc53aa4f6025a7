name: setup-node
description: The tests' own Node serves.
inputs:
  node-version: { description: As in the real action }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        node --version
