assay_add_miniapp(eri
  SCALAPACK
  SOURCES
    problem.c task_fock.c
    cpu/kernels.c cpu/quartet.c
    fock/fock.c fock/interleave.c fock/pairs.c fock/side.c
    input/gbs.c input/generated.c input/geometry.c input/job.c input/library.c input/link0.c
    input/molecule.c input/route.c input/text.c input/xyz.c input/xyz_title.c
    integrals/basis.c integrals/core_shells.c integrals/hermite.c integrals/one_electron.c integrals/roots.c
    scf/diis.c scf/guess.c scf/minimum.c scf/orbitals.c scf/scf.c scf/stability.c
    verify/checks.c verify/classes.c verify/elements.c
  GPU_SOURCES
    gpu/bras_dd_to_fs.cu gpu/bras_ff.cu gpu/bras_fp_to_fd.cu gpu/bras_ss_to_dp.cu gpu/kernels.cu)
