assay_add_miniapp(limits SOURCES diagnosis.c doctor.c link_probes.c measure.c)
