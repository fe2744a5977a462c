"""report.json and report.html, with the plans that the page shows."""
