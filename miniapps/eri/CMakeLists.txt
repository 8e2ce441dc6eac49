assay_add_miniapp(eri SCALAPACK)
