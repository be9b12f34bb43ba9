generator: few_rows
