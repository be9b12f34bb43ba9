bundled: digits
