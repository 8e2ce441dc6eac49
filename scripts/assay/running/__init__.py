"""Starting mini-apps: here, through a launcher, or as Slurm jobs."""
