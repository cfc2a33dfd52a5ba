# The references that tests check against. `make test` installs them into .deps/test, and then the
# PyPI packages of tests/requirements.
name: infermeter-test
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip=26.2.1
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - numpy=2.5.4
  - scipy=1.18.1
  - scikit-learn=1.9.1
  - pandas=3.0.6
  - cloudpickle=3.1.2
  - pillow=12.3.0
  - jsonschema=4.26.0
  - pytorch-cpu=2.9.1
  - torchaudio=2.9.1
  - torchvision=0.24.1
  - timm=1.0.27
  - transformers=5.17.0
  - tokenizers=0.23.3
  - tiktoken=0.12.0
  - librosa=1.0.0
  - pocl=7.1
