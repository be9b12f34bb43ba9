name: ward
