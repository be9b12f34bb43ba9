generator: links
