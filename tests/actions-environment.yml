# What checks GitHub's workflows and the action. `make test` installs it into .deps/actions.
name: infermeter-actions
channels:
  - conda-forge
dependencies:
  - actionlint=1.7.12
  - shellcheck=0.11.0
