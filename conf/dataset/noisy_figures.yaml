generator: noisy_figures
