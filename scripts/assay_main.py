"""What bin/assay runs."""

import sys

from assay.cli import main

sys.exit(main(sys.argv[1:]))
