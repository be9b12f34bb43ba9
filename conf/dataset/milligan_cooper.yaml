generator: milligan_cooper
