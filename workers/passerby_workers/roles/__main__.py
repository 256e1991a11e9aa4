import sys

from passerby_workers.process.worker import main

main(*sys.argv[1:])
