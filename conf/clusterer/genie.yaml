name: genie
