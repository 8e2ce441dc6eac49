# Everything that Assay needs, with no root. For a GPU build, see docs/install.md.
name: assay
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.22
  - make
  - pkg-config
  - openmpi
  - hdf5=*=mpi_openmpi*
  - openblas=*=openmp*
  - scalapack
  - fftw
  - libhwloc
  - libxml2-devel # hwloc's pkg-config file asks for it
  - jansson
  - cmocka
  - python>=3.10
  - h5py
  - jinja2
  - matplotlib-base
  - numpy
  - scipy
  - pytest
  - pytest-xdist
