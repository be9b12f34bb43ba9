generator: bridged
