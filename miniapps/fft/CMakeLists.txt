assay_add_miniapp(fft FFTW)
