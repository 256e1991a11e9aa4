import sys

from passerby_workers.worker import main

main(*sys.argv[1:])
