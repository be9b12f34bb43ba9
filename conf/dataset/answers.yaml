generator: answers
