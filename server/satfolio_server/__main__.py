import sys

from satfolio_server.cli.main import main

sys.exit(main())
