bundled: wine
