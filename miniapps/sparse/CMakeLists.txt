assay_add_miniapp(sparse
  SOURCES
    cpu/bookkeeping.c cpu/products.c
    dft/density.c dft/inverse_root.c dft/purify.c
    input/band.c input/block_sizes.c input/entries.c input/files.c input/perf.c input/perf_read.c
    input/water.c
    matrix/algebra.c matrix/dimension.c matrix/host.c matrix/matrix.c matrix/sparse.c
    matrix/transpose.c
    multiply/multiply.c multiply/panels.c multiply/statistics.c multiply/symbolic.c multiply/tuning.c
    tasks/density.c tasks/multiply.c tasks/problem.c
    verify/density_checks.c verify/product_checks.c verify/vectors.c
  GPU_SOURCES
    gpu/bookkeeping.cu gpu/simple.cu gpu/staged.cu)
