assay_add_miniapp(tree)
