assay_add_miniapp(nbody)
