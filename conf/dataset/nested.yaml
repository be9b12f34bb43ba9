generator: nested
