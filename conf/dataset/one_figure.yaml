generator: one_figure
