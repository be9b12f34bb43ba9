"""What a user knows of some rows: as evidence about the candidates, and as questions to ask."""
