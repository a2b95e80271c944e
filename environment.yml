# Everything that builds and tests winding, with no root:
#   conda env create -f environment.yml && conda activate winding && make run
name: winding
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake>=3.25
  - make
  - ninja
  - pkg-config
  - cli11
  - eigen
  - fmt
  - libhwy
  - libiconv
  - libzip
  - nlohmann_json
  - tomlplusplus
  - gnuplot
  # For the GPU engines. 12.9 compiles for Blackwell, and runs on drivers from 525, where 13 needs 580.
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-cupti-dev
  - cuda-nvtx-dev
  - cuda-profiler-api
  - libcublas-dev
  - libcurand-dev
  - cudnn=9
  # For `pip install .`
  - python>=3.11
  - pip
  # For the tests.
  - gtest
  - gmock
  - libboost-devel
