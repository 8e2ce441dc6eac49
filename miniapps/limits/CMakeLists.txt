assay_add_miniapp(limits)
