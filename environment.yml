# Everything that Tenon's build and tests need, without root. Put nvcc on the PATH for the GPU engine.
name: tenon
channels:
  - conda-forge
dependencies:
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - cmake
  - git
  - lua
  - make
  - meson >=1.8
  - ninja
  - openmpi
  - pkg-config
