# Exporting a program needs PyTorch, and PyPI's brings gigabytes of CUDA's libraries.
name: infermeter-executorch
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pip=26.2.1
  - pytorch-cpu=2.14.1
  - numpy=2.5.4
  - pandas=3.0.6
