"""The assay command. It reads only what the mini-apps write, and knows none of them by name."""
