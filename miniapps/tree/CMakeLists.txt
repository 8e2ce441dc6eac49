assay_add_miniapp(tree
  SOURCES
    domains.c essential.c fields.c galaxies.c gravity.c mail.c octree.c problem.c tasks.c time_scale.c
    cpu/groups.c cpu/steps.c verify/conservation.c verify/forces.c
  GPU_SOURCES
    gpu/groups.cu gpu/steps.cu)
