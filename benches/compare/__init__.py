"""Run pinfeed and its peers in alternation, and write the tables and the chart. `make bench` calls this.

Each comparison replaces its own part of the results file, so they can be run one at a time.
Without --data, nothing is run, and the tables and the chart are written from the results file.
"""
