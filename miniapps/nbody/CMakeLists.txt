assay_add_miniapp(nbody
  SOURCES
    encounters.c fields.c force_loop.c integrator.c problem.c reference.c storage.c tiling.c
    task_evolve.c task_forces.c task_small_blocks.c
    cpu/forces_plain.c cpu/forces_tuned.c cpu/steps.c
  GPU_SOURCES
    gpu/forces_simple.cu gpu/forces_split.cu gpu/neighbourhood.cu gpu/small_blocks.cu gpu/steps.cu)
