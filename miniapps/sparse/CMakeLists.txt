assay_add_miniapp(sparse)
