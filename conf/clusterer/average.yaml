name: average
