generator: tibshirani_null
