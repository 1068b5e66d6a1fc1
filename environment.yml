# The compiled half of the environment that ./saga sets up. Python dependencies are in pyproject.toml.
name: saga
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - numpy=2.4
  - pytorch-cpu=2.10
  - torchvision=0.26
  - yarp-python=3.12
  - mesalib
  - cxx-compiler
  - cmake
  - ninja
  - pip
