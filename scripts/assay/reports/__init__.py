"""The HTML page, and the Markdown table."""
