bundled: breast_cancer
