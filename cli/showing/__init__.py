"""What the commands print and write: tables, picks, clusters, notes and progress."""
