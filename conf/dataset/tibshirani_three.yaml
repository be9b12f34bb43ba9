generator: tibshirani_three
