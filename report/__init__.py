"""Pictures and the HTML report, drawn from stored records alone."""
