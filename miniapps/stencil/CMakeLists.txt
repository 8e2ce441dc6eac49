assay_add_miniapp(stencil SCALAPACK)
