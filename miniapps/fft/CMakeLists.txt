assay_add_miniapp(fft
  FFTW
  SOURCES
    charges.c fields.c levels.c listing.c problem.c solver.c storage.c tasks.c transform.c
    transposition.c cpu/kernels.c verify/checks.c verify/ewald.c verify/witness.c
  GPU_SOURCES
    gpu/kernels.cu)
