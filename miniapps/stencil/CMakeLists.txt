assay_add_miniapp(stencil
  SCALAPACK
  SOURCES
    cpu/basics.c cpu/plain.c cpu/stencil_by_planes.c cpu/transfer_by_rows.c gpu/tiling.c
    grid/grid.c grid/layout.c grid/stencils.c grid/transfers.c
    model/fields.c model/model.c model/structures.c model/wells.c
    solvers/bands.c solvers/barrier.c solvers/davidson.c solvers/engine.c solvers/halo.c solvers/hamiltonian.c
    solvers/levels.c solvers/lowest_states.c solvers/multigrid.c solvers/operators.c
    solvers/poisson.c solvers/rmm_diis.c solvers/scf.c solvers/spheres.c solvers/states.c
    solvers/subspace.c
    tasks/apply.c tasks/eigen.c tasks/model_options.c tasks/operation.c tasks/poisson.c
    tasks/problem.c tasks/scf.c
    verify/checks.c verify/gather.c verify/scf_checks.c verify/whole.c
    verify/whole_hamiltonian.c verify/whole_multigrid.c verify/whole_stencils.c
  GPU_SOURCES
    gpu/basics.cu gpu/bricks.cu gpu/plain.cu gpu/projectors.cu gpu/tiles.cu gpu/transfers.cu)
